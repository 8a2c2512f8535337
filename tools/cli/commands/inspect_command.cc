#include "formats/file.h"
#include "graph/error.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/reports/reports.h"
#include "tools/cli/reports/summary.h"
#include "tools/cli/requests.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

void PrintSteps(const Job& job) {
  std::vector<Row> rows = {{"operator", "result", "layout", "FLOPs", "backend", "kernel", "nodes"}};
  for (const Step& step : job.plan->schedule.steps) {
    const Slot& result = step.outputs[0];
    rows.push_back({StepOperator(job, step), format_as(result.type), format_as(result.layout),
                    WithUnit(StepFlops(step), ""), step.node->backend(),
                    KernelText(*job.plan, step), SourceNames(step.node->sources())});
  }
  PrintTable(rows);
}

void PrintDecisions(const Plan& plan) {
  std::vector<Row> rows = {{"pass", "nodes", "decision"}};
  for (const Decision& decision : plan.decisions) {
    rows.push_back({decision.pass, SourceNames(decision.sources),
                    decision.fired() ? "rewritten" : "declined: " + decision.declined_because});
  }
  PrintTable(rows);
}

}  // namespace

ExitStatus InspectCommand(const Flags& flags) {
  const Job job = jobs::PrepareJob(ToRequest(flags), Task::kRun);
  PrintSummary(job);
  for (const auto& [name, value] : job.plan->graph.outputs()) {
    PrintField("output", fmt::format("{} {}", name, value.type()));
  }
  PrintLine("");
  PrintSteps(job);
  if (flags.explain) {
    PrintLine("");
    PrintDecisions(*job.plan);
  }
  if (flags.dot) WriteFile(*flags.dot, PlanDot(job));
  if (flags.json) WriteFile(*flags.json, InspectJson(job));
  return kDone;
}

}  // namespace netparity::cli
