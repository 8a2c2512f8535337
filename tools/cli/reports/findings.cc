#include "tools/cli/reports/findings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "graph/error.h"
#include "runtime/tuning/tuning_file.h"
#include "tools/cli/reports/environment.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

std::string SitesText(const std::vector<SiteResult>& sites, std::string_view noun,
                      std::string_view how) {
  if (sites.empty()) return "none";
  const auto wrong = std::ranges::count_if(
      sites, [](const SiteResult& site) { return !site.comparison.agrees(); });
  const SiteResult& worst = *std::ranges::max_element(
      sites, {}, [](const SiteResult& site) { return site.comparison.usage; });
  return fmt::format("{} {}: {}; the worst is {}", Counted(sites.size(), noun), how,
                     wrong == 0 ? "all agree" : fmt::format("{} wrong", wrong),
                     UsageText(worst.comparison));
}

std::string AccuracyText(const OutputResult& output) {
  const Accuracy& accuracy = output.accuracy.value();
  const std::string top = fmt::format(", the same top-1 in {} of {}", accuracy.rows_with_same_top,
                                      Counted(accuracy.rows, "row"));
  return fmt::format("{} in bf16: relative error {:.1e}, cosine {:.6f}{}", output.name,
                     output.errors.relative_error(), accuracy.cosine(),
                     accuracy.rows > 0 ? top : "");
}

std::string OutputText(const OutputResult& output) {
  std::string text = fmt::format("{} {}: ", output.name, output.type);
  const double usage = output.comparison.usage;
  if (usage > 0 && std::isfinite(usage))
    text += fmt::format("error {:.1e} (relative {:.1e}), ", output.errors.largest_error(),
                        output.errors.relative_error());
  text += UsageText(output.comparison);
  if (const double undecided = output.errors.undecided_share(); undecided > 0)
    text += fmt::format("; {:.2g}% left out, which rounding decides", 100 * undecided);
  return text;
}

// "Mul (mul_1), Add (add_2)"
std::string NodesText(const Model& model, const std::vector<std::string>& nodes) {
  std::vector<std::string> texts;
  texts.reserve(nodes.size());
  for (const std::string& node : nodes)
    texts.push_back(fmt::format("{} ({})", SourceNames(OperatorsOf(model, {node})), node));
  return texts.empty() ? "nothing" : fmt::format("{}", fmt::join(texts, ", "));
}

}  // namespace

std::string UsageText(const Comparison& comparison) {
  const double usage = comparison.usage;
  if (usage == 0) return "exact";
  if (std::isinf(usage)) return "plainly different";
  return usage > 1 ? fmt::format("{:.3g} times its bound", usage)
                   : fmt::format("{:.2g}% of its bound", std::min(usage * 100, 99.0));
}

Fields AnswerFields(const CheckedJob& check) {
  const CheckResult& result = check.result;
  Fields fields;
  if (check.job.candidate) {
    fields.emplace_back("values", SitesText(result.rewrites, "value", "lined up in float64"));
  } else if (check.job.plan) {
    std::vector<SiteResult> kernels;
    std::ranges::transform(result.kernels, std::back_inserter(kernels), &KernelResult::site);
    fields.emplace_back("rewrites", SitesText(result.rewrites, "site", "in float64"));
    fields.emplace_back("kernels", SitesText(kernels, "step", "run alone"));
  }
  for (const OutputResult& output : result.outputs)
    fields.emplace_back("output", OutputText(output));
  for (const OutputResult& output : result.outputs) {
    if (output.accuracy) fields.emplace_back("accuracy", AccuracyText(output));
  }
  if (!result.blame) {
    fields.emplace_back("evidence", result.doubts.empty()
                                        ? fmt::format("live, well-conditioned outputs over {}",
                                                      Counted(result.runs, "run"))
                                        : "too weak");
  }
  return fields;
}

Fields VerdictFields(const CheckedJob& check) {
  const CheckResult& result = check.result;
  Fields fields = {{"verdict", std::string(format_as(result.verdict))}};
  if (!result.blame) {
    for (const std::string& reason : result.reasons) fields.emplace_back("", reason);
    return fields;
  }
  const Blame& blame = *result.blame;
  const Comparison& comparison = blame.site.comparison;
  fields.emplace_back("blame", format_as(blame));
  const Job& job = check.job;
  const std::string ours =
      fmt::format("{}", fmt::join(OperatorsOf(job.model, blame.site.nodes), ", "));
  if (blame.replacement && job.candidate) {
    fields.emplace_back("operators",
                        fmt::format("the model has {}; in that place the candidate has {}", ours,
                                    NodesText(*job.candidate, *blame.replacement)));
  } else if (!ours.empty()) {
    fields.emplace_back("operators", ours);
  }
  if (!blame.detail.empty()) fields.emplace_back("", blame.detail);
  if (comparison.worst)
    fields.emplace_back("worst", fmt::format("{}{}", blame.site.value, *comparison.worst));
  if (comparison.error > 0) {
    fields.emplace_back("error",
                        fmt::format("{:.2e}{}, against a bound of {:.2e}", comparison.error,
                                    comparison.in_l2 ? " in L2" : "", comparison.bound));
  }
  fields.emplace_back("repeat", check.job.request.repeat);
  return fields;
}

Fields EnvironmentFields(const Job& job) {
  Fields fields = Versions();
  fields.emplace_back("processor", ProcessorName());
  fields.emplace_back("seed", std::to_string(job.inputs.seed));
  if (!job.plan) return fields;
  std::set<std::string> kernels;
  for (const Step& step : job.plan->schedule.steps) kernels.insert(step.kernel.name);
  fields.emplace_back("isa", FindBackend(job.plan->backend).InstructionSet());
  fields.emplace_back("kernels", fmt::format("{}", fmt::join(kernels, ", ")));
  return fields;
}

}  // namespace netparity::cli
