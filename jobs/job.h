// What most jobs start with: the model loaded and compiled as the request says.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "check/memory_need.h"
#include "check/paths/path.h"
#include "formats/model.h"
#include "jobs/request.h"
#include "jobs/sources.h"
#include "runtime/plan.h"

namespace netparity::jobs {

struct Job {
  Request request;
  // For messages.
  std::string name;
  Model model;
  // The request's, with the values that were read.
  InputOptions inputs;
  // The other model. None if it refuses the model's inputs.
  std::optional<Model> candidate;
  // If that is the model in low precision. The graph above then has the rounding taken out.
  std::shared_ptr<const RoundedCopy> copy;
  // The request's, with the kernels that tuning chose.
  CompileOptions compile;
  // Of the other model if there is one, and otherwise of the model. Null for another runtime.
  std::shared_ptr<const Plan> plan;

  // Null for a generated graph.
  std::shared_ptr<const Sources> sources;
  // Those that the search chose.
  Sizes sizes;
  Trace model_trace;
  Trace candidate_trace;
  // Where the data decides, the graphs hold only for these. What they depend on is among the given
  // inputs above.
  Path path;
  Path candidate_path;
  // As in DecoderPair.
  bool counts_past = false;
  // Why the other model, or an export, refuses the inputs.
  std::optional<Blame> refusal;

  // The one that the plan is of.
  const Model& compiled() const { return candidate ? *candidate : model; }
};

// Leaves the plan null. A model that is too large for the task is refused.
Job LoadJob(const Request& request, Task task = Task::kCheck);
// The same job at other sizes, and with those initializers as inputs too. Throws if the model
// refuses that.
Job Resized(const Job& job, const Sizes& sizes, const ByName<Shape>& overrides = {},
            const PathWish& wish = {});
// Sets `copy`, and changes the candidate's graph, if that rounds where the model does not.
void TakeRoundingOut(Job& job, bool ignores_overflow = false);
void CompileJob(Job& job);
// Both of those.
Job PrepareJob(const Request& request, Task task = Task::kCheck);

// Another graph, as the job's own would be compiled.
std::shared_ptr<const Plan> CompileLike(const Job& job, const Graph& graph,
                                        const NamedTensors& inputs);

}  // namespace netparity::jobs
