// What most commands start with: the model loaded and compiled as the flags say.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "check/result.h"
#include "check/timing.h"
#include "formats/model.h"
#include "runtime/plan.h"
#include "tools/cli/flags.h"

namespace netparity::cli {

struct Job {
  std::string name;
  ByName<int64_t> dims;
  Model model;
  bool live_weights = false;
  InputOptions inputs;
  // The other file or the command that the model is compared with, as the user named it.
  std::optional<std::string> candidate_name;
  // The other file.
  std::optional<Model> candidate;
  CompileOptions compile;
  // Only with --tune.
  std::optional<std::filesystem::path> tuning_file;
  // Of the other file if there is one, and otherwise of the model. Null for a command.
  std::shared_ptr<const Plan> plan;

  // The one that the plan is of.
  const Model& compiled() const { return candidate ? *candidate : model; }
};

enum class DefaultWeights : std::uint8_t { kGiven, kLiveIfBuiltIn };

// Checks the flags and applies those that affect the whole process, before any slow work.
CompileOptions Configure(const Flags& flags);

// For a command that takes one size of each dimension.
ByName<int64_t> OnlySize(const Flags& flags);

// Leaves the plan null.
Job LoadJob(const Flags& flags, const ByName<int64_t>& dims, DefaultWeights default_weights);
void CompileJob(Job& job);
// Another graph, as the job's own would be compiled.
std::shared_ptr<const Plan> CompileLike(const Job& job, const Graph& graph,
                                        const NamedTensors& inputs);
// LoadJob and CompileJob, at the only size.
Job PrepareJob(const Flags& flags, DefaultWeights default_weights = DefaultWeights::kGiven);

}  // namespace netparity::cli
