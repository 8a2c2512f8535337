// Reports in files. docs/cli.md lists their fields.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "check/reduce/reduce.h"
#include "check/strength/strength.h"
#include "tools/cli/judge.h"
#include "tools/cli/reports/summary.h"

namespace netparity::cli {

// What the reports say of a check at one size, so that its tensors can go before the next starts.
struct SizeReport {
  std::string model;
  Verdict verdict;
  double seconds;
  Fields environment;
  std::string json;
  std::string html;
  std::string junit;
};
inline const SizeReport& Worst(std::span<const SizeReport> sizes) {
  return *std::ranges::max_element(sizes, {}, &SizeReport::verdict);
}

std::string SizeJson(const CheckedJob& check);
std::string SizeHtml(const CheckedJob& check);
std::string SizeJunit(const CheckedJob& check, double seconds);

std::string CheckJson(std::span<const SizeReport> sizes);
std::string InspectJson(const Job& job);
std::string StrengthJson(const Job& job, const Strength& strength);

struct FuzzTally {
  struct Counts {
    int fired = 0;
    int declined = 0;
  };

  // The first graph that failed for one cause.
  struct Finding {
    std::string folder;
    Failure failure;
    // Those that are left once it is reduced.
    std::set<std::string> operators;
    // How many later graphs failed for the same cause.
    int repeats = 0;
  };

  int equivalent = 0;
  int inconclusive = 0;
  int unsupported = 0;
  std::vector<Finding> failures;
  std::map<std::string, Counts> passes;
};
std::string FuzzJson(uint64_t seed, const FuzzTally& tally);

std::string CheckJunit(std::span<const SizeReport> sizes);

// One page that needs no other file, and runs no script.
std::string CheckHtml(std::span<const SizeReport> sizes);

// For a command that reached no result.
std::string ErrorJson(const std::string& model, const std::string& message);
std::string ErrorJunit(const std::string& model, const std::string& message);
std::string ErrorHtml(const std::string& model, const std::string& message);

// The graph as it runs, for Graphviz.
std::string PlanDot(const Job& job);

}  // namespace netparity::cli
