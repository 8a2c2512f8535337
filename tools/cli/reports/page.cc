#include "tools/cli/reports/page.h"

#include "tools/cli/reports/escaping.h"

namespace netparity::cli {
namespace {

constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72em; margin: 2em auto; padding: 0 1em; }
h1 { overflow-wrap: anywhere; }
h1 span { color: white; border-radius: .25em; padding: .1em .4em; }
.equivalent { background: #1a7f37; } .inconclusive { background: #9a6700; } .mismatch { background: #cf222e; }
table { border-collapse: collapse; }
th, td { text-align: left; vertical-align: top; padding: .15em 1em .15em .3em; }
td { overflow-wrap: anywhere; }
.nodes { width: 100%; font-size: 13px; }
.nodes tr { border-bottom: 1px solid #8884; }
.nodes td + td { overflow-wrap: normal; }
.blamed { background: #cf222e33; font-weight: 600; }
svg text { font-size: 12px; fill: currentColor; }
.grid { stroke: #8884; } .limit { stroke: #cf222e; stroke-dasharray: 6 4; }
.finding { border-left: .3em solid #cf222e; padding-left: 1em; margin: 1.5em 0; }
.finding h2 { margin-bottom: .2em; overflow-wrap: anywhere; }
.condition { font-size: 1.15em; margin-top: 0; overflow-wrap: anywhere; }
.graphs { display: flex; flex-wrap: wrap; gap: 1em 3em; margin: 1em 0; }
figure { margin: 0; max-width: 100%; } figcaption { font-weight: 600; margin: .5em 0; }
figure svg { max-width: 100%; height: auto; }
.box { fill: #8881; stroke: #888; } .box.marked { fill: #cf222e33; stroke: #cf222e; stroke-width: 2; }
.band { fill: #cf222e22; } .edge { fill: none; stroke: #888; } .operator { font-weight: 600; }
th { white-space: nowrap; }
.rewrite, .value { fill: #2f81f7; } .kernel { fill: #e08a00; } .output { fill: #a371f7; }
)";

}  // namespace

std::string FieldTable(const Fields& fields) {
  std::string html = "<table>\n";
  for (const auto& [label, value] : fields)
    html += fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", Xml(label), Xml(value));
  return html + "</table>\n";
}

std::string Page(const std::string& model, std::string_view outcome, const std::string& body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}: {}</title>
<style>{}</style>
</head>
<body>
{}</body>
</html>
)",
                     Xml(model), outcome, kStyle, body);
}

}  // namespace netparity::cli
