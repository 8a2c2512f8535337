#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tools/cli/reports.h"
#include "tools/cli/summary.h"

namespace netparity::cli {
namespace {

// Debug formatting escapes control characters and whatever is not UTF-8, and adds quotes.
std::string Legible(const std::string& text) {
  const std::string quoted = fmt::format("{:?}", text);
  return absl::StrReplaceAll(quoted.substr(1, quoted.size() - 2), {{"\\\"", "\""}, {"\\\\", "\\"}});
}

std::string Xml(const std::string& text) {
  return absl::StrReplaceAll(Legible(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string Dot(const std::string& text) {
  return absl::StrReplaceAll(Legible(text), {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

std::string JunitCase(const CheckedJob& check) {
  std::string name = check.job.name;
  for (const auto& [dim, size] : check.job.dims) name += fmt::format(" {}={}", dim, size);
  const std::string start = fmt::format(R"(    <testcase name="{}" classname="{}")", Xml(name),
                                        Xml(check.job.plan->backend));
  if (check.result.verdict == Verdict::kEquivalent) return start + "/>\n";
  // An inconclusive check is no pass, and CI systems show a skip as one.
  return fmt::format("{}>\n      <{} type=\"{}\" message=\"{}\"/>\n    </testcase>\n", start,
                     check.result.verdict == Verdict::kMismatch ? "failure" : "error",
                     check.result.verdict,
                     Xml(fmt::format("{}", fmt::join(check.result.reasons, "; "))));
}

}  // namespace

std::string CheckJunit(const std::vector<CheckedJob>& checks) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(checks, verdict,
                              [](const CheckedJob& c) { return c.result.verdict; });
  };
  std::string xml =
      fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="netparity" tests="{}" failures="{}" errors="{}">
)",
                  checks.size(), count(Verdict::kMismatch), count(Verdict::kInconclusive));
  for (const CheckedJob& check : checks) xml += JunitCase(check);
  return xml + "  </testsuite>\n</testsuites>\n";
}

std::string PlanDot(const Plan& plan) {
  std::string dot = "digraph netparity {\n  node [shape=box, style=filled, fillcolor=white];\n";
  const auto id = [](Value value) { return value.producer().output().id(); };
  for (const Node& node : plan.graph.nodes()) {
    if (node.is_constant()) continue;
    const bool is_placed = node.backend() != kReferenceBackend;
    dot += fmt::format("  n{} [label=\"{}\\n{}\\n{}\"{}];\n", id(node.output()),
                       OpSummary(node.op()), Dot(SourceNames(node.sources())), node.output().type(),
                       is_placed ? ", fillcolor=lightblue" : "");
    for (const Value input : node.inputs()) {
      if (!input.is_constant()) dot += fmt::format("  n{} -> n{};\n", id(input), id(node.output()));
    }
  }
  size_t index = 0;
  for (const auto& [name, value] : plan.graph.outputs()) {
    dot += fmt::format("  out{} [label=\"{}\", shape=ellipse];\n", ++index, Dot(name));
    if (!value.is_constant()) dot += fmt::format("  n{} -> out{};\n", id(value), index);
  }
  return dot + "}\n";
}

}  // namespace netparity::cli
