#include "tools/cli/reports/error_chart.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "tools/cli/reports/escaping.h"
#include "tools/cli/reports/findings.h"

namespace netparity::cli {
namespace {

// The plot's frame, in pixels, and the powers of ten at its bottom and top. Dots stay inside.
constexpr double kLeft = 70;
constexpr double kRight = 940;
constexpr double kTop = 34;
constexpr double kBottom = 274;
constexpr int kLeastPower = -6;
constexpr int kMostPower = 4;

double HeightOf(double usage) {
  const double power = std::clamp<double>(std::log10(usage), kLeastPower, kMostPower);
  return kBottom - ((kBottom - kTop) * (power - kLeastPower) / (kMostPower - kLeastPower));
}

std::string Frame(size_t node_count) {
  std::string svg;
  for (int power = kLeastPower; power <= kMostPower; power += 2) {
    std::string label = power == 0 ? "bound" : fmt::format("1e{}", power);
    if (power == kLeastPower || power == kMostPower) label.insert(0, power < 0 ? "&le; " : "&ge; ");
    svg += fmt::format(
        R"(<line class="{0}" x1="{1}" x2="{2}" y1="{3}" y2="{3}"/><text x="{4}" y="{5}" text-anchor="end">{6}</text>)",
        power == 0 ? "limit" : "grid", kLeft, kRight, HeightOf(std::pow(10, power)), kLeft - 10,
        HeightOf(std::pow(10, power)) + 4, label);
  }
  return svg +
         fmt::format(
             R"(<text x="{0}" y="{2}">first node</text><text x="{1}" y="{2}" text-anchor="end">node {3}</text>)",
             kLeft, kRight, kBottom + 24, node_count);
}

using Series = std::map<std::string_view, std::vector<SiteResult>>;

// The `blamed` nodes get a band each.
std::string Chart(const Graph& model, const Series& series,
                  const std::vector<std::string>& blamed = {}) {
  std::unordered_map<std::string, size_t> depths;
  for (const std::string& source : SourcesOf(ComputedNodes(model)))
    depths.emplace(source, depths.size());

  std::string svg =
      R"(<svg viewBox="0 0 960 306" role="img" aria-label="Error against bound along the net">)" +
      Frame(depths.size());
  const double spacing =
      (kRight - kLeft) / static_cast<double>(std::max<size_t>(depths.size(), 2) - 1);
  for (const std::string& node : blamed) {
    if (!depths.contains(node)) continue;
    svg += fmt::format(
        R"(<rect class="band" x="{:.1f}" y="{}" width="16" height="{}"><title>blamed: {}</title></rect>)",
        kLeft + (spacing * static_cast<double>(depths.at(node))) - 8, kTop, kBottom - kTop,
        Xml(node));
  }
  double legend = kLeft;
  for (const auto& [kind, sites] : series) {
    svg += fmt::format(
        R"(<circle class="{0}" cx="{1}" cy="12" r="4"/><text x="{2}" y="16">{0}s</text>)", kind,
        legend, legend + 10);
    legend += 100;
    for (const SiteResult& site : sites) {
      size_t depth = 0;
      for (const std::string& node : site.nodes)
        depth = std::max(depth, depths.contains(node) ? depths.at(node) : 0);
      const double x = kLeft + (spacing * static_cast<double>(depth));
      svg += fmt::format(
          R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}: {}</title></circle>)",
          kind, x, HeightOf(site.comparison.usage), site.comparison.agrees() ? 3.5 : 7,
          Xml(SourceNames(site.nodes)), UsageText(site.comparison));
    }
  }
  return svg + "</svg>\n";
}

}  // namespace

std::string ErrorChart(const CheckedJob& check) {
  const Graph& model = check.job.model.graph;
  Series series;
  for (const SiteResult& site : check.result.rewrites)
    series[check.job.candidate ? "value" : "rewrite"].push_back(site);
  for (const KernelResult& kernel : check.result.kernels) series["kernel"].push_back(kernel.site);
  for (const OutputResult& output : check.result.outputs) {
    series["output"].push_back({model.FindOutput(output.name).value().producer().sources(),
                                output.name, output.comparison});
  }

  return Chart(model, series);
}

std::string WitnessChart(const jobs::Job& job, const Finding& finding) {
  if (finding.errors.empty()) return "";
  return fmt::format(
      "<figure><figcaption>The error along the net, on the witness; the blamed nodes are "
      "shaded</figcaption>\n{}</figure>\n",
      Chart(job.model.graph, {{"value", finding.errors}}, finding.blame.site.nodes));
}

}  // namespace netparity::cli
