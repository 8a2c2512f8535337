// Reports for programs. docs/cli.md lists their fields.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/cli/job.h"

namespace netparity::cli {

std::string CheckJson(const std::vector<CheckedJob>& checks);
std::string BenchJson(const CheckedJob& bench, const std::vector<StepTiming>& profile);
std::string InspectJson(const Job& job);

std::string CheckJunit(const std::vector<CheckedJob>& checks);

// The graph as it runs, for Graphviz.
std::string PlanDot(const Plan& plan);

}  // namespace netparity::cli
