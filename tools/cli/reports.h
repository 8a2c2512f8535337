// Reports in files. docs/cli.md lists their fields.
#pragma once

#include <span>
#include <string>

#include "check/strength.h"
#include "tools/cli/judge.h"

namespace netparity::cli {

std::string CheckJson(std::span<const CheckedJob> checks);
std::string InspectJson(const Job& job);
std::string StrengthJson(const Job& job, const Strength& strength);

std::string CheckJunit(std::span<const CheckedJob> checks);

// One page that needs no other file, and runs no script.
std::string CheckHtml(std::span<const CheckedJob> checks);

// The graph as it runs, for Graphviz.
std::string PlanDot(const Plan& plan);

}  // namespace netparity::cli
