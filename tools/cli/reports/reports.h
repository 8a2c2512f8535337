// Reports in files. docs/cli.md lists their fields.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "check/strength/strength.h"
#include "jobs/cases.h"
#include "jobs/fuzz.h"
#include "jobs/judge.h"
#include "jobs/save_rewrite.h"
#include "tools/cli/reports/summary.h"

namespace netparity::cli {

using jobs::FuzzTally;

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
std::string ReduceJson(const jobs::ReducedJob& reduced, const std::string& folder);
// `path` is empty if nothing was saved.
std::string RewriteJson(const jobs::SavedRewrite& saved, const std::string& path);
std::string StrengthJson(const Job& job, const Strength& strength);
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
