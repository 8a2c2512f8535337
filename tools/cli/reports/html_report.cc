#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "tools/cli/reports/drawing.h"
#include "tools/cli/reports/error_chart.h"
#include "tools/cli/reports/escaping.h"
#include "tools/cli/reports/findings.h"
#include "tools/cli/reports/loss_report.h"
#include "tools/cli/reports/page.h"
#include "tools/cli/reports/reports.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

std::string NodeRow(const CheckResult& result, const std::vector<std::string>& nodes,
                    const Row& cells) {
  const bool blamed =
      result.blame && std::ranges::find_first_of(nodes, result.blame->site.nodes) != nodes.end();
  std::string html =
      fmt::format("<tr{}><td>{}{}</td>", blamed ? R"( class="blamed")" : "",
                  blamed ? "blamed: " : "", Xml(fmt::format("{}", fmt::join(nodes, " + "))));
  for (const std::string& cell : cells) html += fmt::format("<td>{}</td>", Xml(cell));
  return html + "</tr>\n";
}

std::string NodeTable(const CheckedJob& check) {
  const CheckResult& result = check.result;
  std::unordered_map<std::string, std::string> rewrites;
  for (const SiteResult& site : result.rewrites) rewrites[site.value] = UsageText(site.comparison);
  const auto start = [](const Row& titles) {
    return fmt::format("<table class=\"nodes\">\n<tr><th>{}</th></tr>\n",
                       fmt::join(titles, "</th><th>"));
  };

  if (check.job.request.candidate_name()) {
    std::string html = start({"node", "operator", "result", "in the candidate"});
    for (const Node* node : ComputedNodes(check.job.model.graph)) {
      html += NodeRow(result, node->sources(),
                      {OperatorText(check.job.model, *node), format_as(node->output().type()),
                       rewrites[node->name()]});
    }
    return html + "</table>\n";
  }
  const Plan& plan = *check.job.plan;
  std::unordered_map<const Step*, std::string> times;
  for (const auto& [step, ms] : check.profile) times[step] = fmt::format("{:.3f}", ms);
  std::unordered_map<const Node*, std::string> fallbacks;
  for (const auto& [node, reason] : plan.fallbacks) fallbacks[node] = "; fell back: " + reason;
  std::string html =
      start({"nodes", "operator", "result", "kernel", "ms", "rewrite's error", "kernel's error"});
  for (const auto& [index, site, kernel] : result.kernels) {
    const Step& step = plan.schedule.steps[index];
    html +=
        NodeRow(result, site.nodes,
                {StepOperator(check.job, step), format_as(step.outputs[0].type),
                 step.kernel.name + fallbacks[step.node], times[&step],
                 step.is_reorder ? "" : rewrites[step.node->name()], UsageText(site.comparison)});
  }
  return html + "</table>\n";
}

std::string FindingHtml(const CheckedJob& check, size_t index) {
  const Finding& finding = check.result.findings[index];
  Fields fields = FindingFields(check, index);
  std::erase_if(fields,
                [](const auto& field) { return field.first == "blame" || field.first == "shows"; });
  return fmt::format(R"(<section class="finding">
<h2>{}</h2>
<p class="condition">It shows {}.</p>
{}{}{}</section>
)",
                     Xml(fmt::format("Fault {}: {}", index + 1, finding.blame)),
                     Xml(ConditionText(finding)), BlameDrawing(check.job, finding),
                     WitnessChart(check.job, finding), FieldTable(fields));
}

std::string LossHtml(const Loss& loss) {
  std::string html =
      fmt::format("<h2>What the rounding costs</h2>\n<p>{}</p>\n{}<table class=\"nodes\">\n",
                  Xml(LossSummary(loss)), LossChart(loss));
  std::string_view tag = "th";
  for (const Row& row : LayerRows(loss, loss.layers.size())) {
    html += "<tr>";
    for (const std::string& cell : row) html += fmt::format("<{0}>{1}</{0}>", tag, Xml(cell));
    html += "</tr>\n";
    tag = "td";
  }
  return html + "</table>\n";
}

}  // namespace

std::string SizeHtml(const CheckedJob& check) {
  Fields answers = AnswerFields(check);
  if (check.timing) answers.emplace_back("speed", TimingText(*check.timing));
  const CheckResult& result = check.result;
  Fields verdict;
  for (size_t i = 0; !result.blame && i < result.reasons.size(); ++i)
    verdict.emplace_back("doubt", result.reasons[i]);
  std::string findings;
  for (size_t i = 0; i < result.findings.size(); ++i) {
    if (result.findings[i].accepted) {
      verdict.push_back(FindingFields(check, i).at(0));
    } else {
      findings += FindingHtml(check, i);
    }
  }
  if (result.loss) findings += LossHtml(*result.loss);
  answers.insert(answers.begin(), verdict.begin(), verdict.end());
  return fmt::format(R"(<h1>{0} <span class="{1}">{1}</span></h1>
{7}<h2>On ordinary inputs, and in the search</h2>
{2}<h2>Error against bound</h2>
{3}<h2>What was checked</h2>
{4}<h2>Nodes</h2>
{5}<h2>Environment</h2>
{6})",
                     Xml(check.job.name), check.result.verdict, FieldTable(answers),
                     ErrorChart(check), FieldTable(SummaryFields(check.job)), NodeTable(check),
                     FieldTable(EnvironmentFields(check.job)), findings);
}

std::string CheckHtml(std::span<const SizeReport> sizes) {
  const SizeReport& worst = Worst(sizes);
  std::string sections = worst.html;
  for (const SizeReport& size : sizes) {
    if (&size != &worst) sections += size.html;
  }
  return Page(worst.model, format_as(worst.verdict), sections);
}

std::string ErrorHtml(const std::string& model, const std::string& message) {
  return Page(model, "error",
              fmt::format("<h1>{} <span class=\"inconclusive\">error</span></h1>\n<p>{}</p>\n",
                          Xml(model), Xml(message)));
}

}  // namespace netparity::cli
