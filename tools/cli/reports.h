// Reports in files. docs/cli.md lists their fields.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "check/reduce.h"
#include "check/strength.h"
#include "tools/cli/judge.h"

namespace netparity::cli {

std::string CheckJson(std::span<const CheckedJob> checks);
std::string InspectJson(const Job& job);
std::string StrengthJson(const Job& job, const Strength& strength);

struct FuzzTally {
  struct Counts {
    int fired = 0;
    int declined = 0;
  };

  int equivalent = 0;
  int inconclusive = 0;
  int unsupported = 0;
  // Each with the folder that holds it.
  std::vector<std::pair<std::string, Failure>> failures;
  std::map<std::string, Counts> passes;
};
std::string FuzzJson(uint64_t seed, const FuzzTally& tally);

std::string CheckJunit(std::span<const CheckedJob> checks);

// One page that needs no other file, and runs no script.
std::string CheckHtml(std::span<const CheckedJob> checks);

// For a check that reached no verdict.
std::string ErrorJson(const std::string& model, const std::string& message);
std::string ErrorJunit(const std::string& model, const std::string& message);
std::string ErrorHtml(const std::string& model, const std::string& message);

// The graph as it runs, for Graphviz.
std::string PlanDot(const Plan& plan);

}  // namespace netparity::cli
