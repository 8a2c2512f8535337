#include "tools/cli/reports/findings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/error.h"
#include "runtime/tuning/tuning_file.h"
#include "tools/cli/reports/environment.h"
#include "tools/cli/reports/loss_report.h"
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
  if (output.has_flips)
    return text + fmt::format("relative error {:.1e}, from codes that flip at ties",
                              output.errors.relative_error());
  const double usage = output.comparison.usage;
  if (usage > 0 && std::isfinite(usage))
    text += fmt::format("error {:.1e} (relative {:.1e}), ", output.errors.largest_error(),
                        output.errors.relative_error());
  text += UsageText(output.comparison);
  if (const double undecided = output.errors.undecided_share(); undecided > 0)
    text += fmt::format("; {:.2g}% left out, which rounding decides", 100 * undecided);
  return text;
}

void AddOutputFields(const std::vector<OutputResult>& outputs, Fields& fields) {
  ByName<std::vector<const OutputResult*>> alike;
  for (const OutputResult& output : outputs) alike[WithoutDigits(output.name)].push_back(&output);
  for (const OutputResult& output : outputs) {
    const std::vector<const OutputResult*>& group = alike.at(WithoutDigits(output.name));
    if (group.size() <= kMostAlike) {
      fields.emplace_back("output", OutputText(output));
    } else if (&output == std::ranges::max(group, {}, [](const OutputResult* x) {
                 return x->comparison.usage;
               })) {
      fields.emplace_back(
          "output", fmt::format("{}; the worst of {} like it", OutputText(output), group.size()));
    }
  }
}

// "Mul (mul_1), Add (add_2)"
std::string NodesText(const Model& model, const std::vector<std::string>& nodes) {
  std::vector<std::string> texts;
  texts.reserve(nodes.size());
  for (const std::string& node : nodes)
    texts.push_back(fmt::format("{} ({})", SourceNames(OperatorsOf(model, {node})), node));
  return texts.empty() ? "nothing" : fmt::format("{}", fmt::join(texts, ", "));
}

// "batch 1 to 3, length 5"
std::string SizesText(const std::vector<Sizes>& tried) {
  std::map<std::string, std::set<int64_t>> by_name;
  for (const Sizes& sizes : tried) {
    for (const auto& [name, size] : sizes) by_name[name].insert(size);
  }
  std::vector<std::string> texts;
  texts.reserve(by_name.size());
  for (const auto& [name, sizes] : by_name) {
    texts.push_back(fmt::format("{} {}{}", name, *sizes.begin(),
                                sizes.size() > 1 ? fmt::format(" to {}", *sizes.rbegin()) : ""));
  }
  return fmt::format("{}", fmt::join(texts, ", "));
}

void AddSearchFields(const SearchSummary& search, Fields& fields) {
  if (search.effort == 0) return;
  Fields domains;
  for (const auto& [input, domain] : search.domains)
    domains.emplace_back(input, fmt::format("{}: {}", input, domain));
  AddFirstOfAlike("domain", domains, fields);
  std::string text = Counted(search.trials, "trial");
  if (!search.sizes.at(0).empty())
    text +=
        fmt::format(" at {}: {}", Counted(search.sizes.size(), "size"), SizesText(search.sizes));
  for (const std::string& relation : search.relations) text += "; " + relation;
  fields.emplace_back("search", text);
  if (!search.branches.empty()) {
    constexpr size_t kMostListed = 4;
    const size_t listed = std::min(search.branches.size(), kMostListed);
    fields.emplace_back(
        "took",
        fmt::format("{}{}", fmt::join(std::span(search.branches).first(listed), ", "),
                    listed < search.branches.size()
                        ? fmt::format("; --json lists {} more", search.branches.size() - listed)
                        : ""));
  }
  if (search.decisions > 0) {
    fields.emplace_back(
        "decisions",
        fmt::format("{} of {} seen both ways{}", search.seen_both_ways, search.decisions,
                    search.one_way_by_bounds > 0
                        ? fmt::format("; {} can go only one way", search.one_way_by_bounds)
                        : ""));
  }
  if (const std::vector<std::string>& sides = search.unreached; !sides.empty()) {
    fields.emplace_back("note", fmt::format("on no input that was tried, {}{}", sides[0],
                                            sides.size() > 1 ? fmt::format("; --json lists {} more",
                                                                           sides.size() - 1)
                                                             : ""));
  }
  for (const std::string& note : search.notes) fields.emplace_back("note", note);
}

Fields BlameFields(const Job& job, const Blame& blame) {
  const Comparison& comparison = blame.site.comparison;
  Fields fields = {{"blame", format_as(blame)}};
  const std::string ours =
      fmt::format("{}", fmt::join(OperatorsOf(job.model, blame.site.nodes), ", "));
  if (blame.replacement && job.candidate) {
    fields.emplace_back("operators",
                        fmt::format("the model has {}; in that place the candidate has {}", ours,
                                    NodesText(*job.candidate, *blame.replacement)));
  } else if (!ours.empty()) {
    fields.emplace_back("operators", ours);
  }
  if (!blame.line.empty()) fields.emplace_back("source", blame.line);
  if (!blame.detail.empty()) fields.emplace_back("", blame.detail);
  if (comparison.worst)
    fields.emplace_back("worst", fmt::format("{}{}", blame.site.value, *comparison.worst));
  if (comparison.error > 0) {
    fields.emplace_back("error",
                        fmt::format("{:.2e}{}, against a bound of {:.2e}", comparison.error,
                                    comparison.in_l2 ? " in L2" : "", comparison.bound));
  }
  return fields;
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
    fields.emplace_back("values", SitesText(result.rewrites, "value",
                                            check.job.copy ? "lined up with the rounding taken out"
                                                           : "lined up in float64"));
  } else if (check.job.plan && check.job.request.exported_from() == nullptr) {
    std::vector<SiteResult> kernels;
    std::ranges::transform(result.kernels, std::back_inserter(kernels), &KernelResult::site);
    fields.emplace_back("rewrites", SitesText(result.rewrites, "site", "in float64"));
    fields.emplace_back("kernels", SitesText(kernels, "step", "run alone"));
  }
  AddOutputFields(result.outputs, fields);
  for (const OutputResult& output : result.outputs) {
    if (output.accuracy) fields.emplace_back("accuracy", AccuracyText(output));
  }
  if (!result.blame) {
    fields.emplace_back("evidence", result.doubts.empty()
                                        ? fmt::format("live, well-conditioned outputs over {}",
                                                      Counted(result.runs, "run"))
                                        : "too weak");
  }
  AddSearchFields(result.search, fields);
  for (const DecoderTrial& trial : result.decoder_trials) {
    fields.emplace_back(
        "decoder",
        fmt::format("{}: {}; {}", trial.rule, trial.outcome,
                    trial.reason.empty() ? fmt::format("relative error {:.1e}", trial.error)
                                         : trial.reason));
  }
  if (result.loss) std::ranges::copy(LossFields(*result.loss), std::back_inserter(fields));
  return fields;
}

std::string ConditionText(const Finding& finding) {
  if (finding.condition.empty()) return "on ordinary inputs";
  return fmt::format("only when {}{}", finding.condition,
                     finding.ordinary_inputs_agree ? "; ordinary inputs agree" : "");
}

Fields FindingFields(const CheckedJob& check, size_t index) {
  const std::vector<Finding>& findings = check.result.findings;
  Fields fields =
      BlameFields(check.job, findings.empty() ? check.result.blame.value() : findings[index].blame);
  if (!findings.empty()) {
    const Finding& finding = findings[index];
    fields.emplace(fields.begin() + 1, "shows", ConditionText(finding));
    if (finding.accepted)
      return {{"accepted", format_as(finding.blame) + ", " + ConditionText(finding)}};
    const std::string sizes =
        finding.sizes.empty() ? "" : fmt::format(" ({})", SizesText({finding.sizes}));
    if (index < check.witnesses.size()) {
      fields.emplace_back("witness", check.witnesses[index].folder + sizes);
    } else if (!finding.condition.empty()) {
      fields.emplace_back("witness", "save it with --witness DIR" + sizes);
    }
    fields.emplace_back(
        finding.rule_out.at(0) == "--assume" ? "rule out" : "accept",
        fmt::format("{}", fmt::join(std::views::transform(finding.rule_out, ShellQuoted), " ")));
  }
  if (index == 0 || index < check.witnesses.size())
    fields.emplace_back("repeat", check.RepeatCommand(index));
  return fields;
}

Fields VerdictFields(const CheckedJob& check) {
  const CheckResult& result = check.result;
  Fields fields = {{"verdict", std::string(format_as(result.verdict))}};
  if (result.loss && result.verdict == Verdict::kEquivalent)
    fields[0].second += ": " + LossSummary(*result.loss);
  for (size_t i = 0; !result.blame && i < result.reasons.size(); ++i)
    fields.emplace_back("", result.reasons[i]);
  const auto faults = std::ranges::count(result.findings, false, &Finding::accepted);
  for (size_t i = 0; i < std::max<size_t>(result.findings.size(), result.blame ? 1 : 0); ++i) {
    if (faults > 1 && !result.findings[i].accepted)
      fields.emplace_back("fault", fmt::format("{} of {}", i + 1, faults));
    std::ranges::copy(FindingFields(check, i), std::back_inserter(fields));
  }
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
