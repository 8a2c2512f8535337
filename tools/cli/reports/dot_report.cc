#include <string>

#include "graph/error.h"
#include "tools/cli/reports/escaping.h"
#include "tools/cli/reports/reports.h"
#include "tools/cli/reports/summary.h"

namespace netparity::cli {

std::string PlanDot(const Job& job) {
  const Plan& plan = *job.plan;
  std::string dot = "digraph netparity {\n  node [shape=box, style=filled, fillcolor=white];\n";
  const auto id = [](Value value) { return value.producer().output().id(); };
  for (const Node& node : plan.graph.nodes()) {
    if (node.is_constant()) continue;
    const bool is_placed = node.backend() != kReferenceBackend;
    dot += fmt::format("  n{} [label=\"{}\\n{}\\n{}\"{}];\n", id(node.output()),
                       Dot(OperatorText(job.model, node)), Dot(SourceNames(node.sources())),
                       node.output().type(), is_placed ? ", fillcolor=lightblue" : "");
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
