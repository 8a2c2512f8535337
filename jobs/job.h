// What most jobs start with: the model loaded and compiled as the request says.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "check/memory_need.h"
#include "formats/model.h"
#include "jobs/request.h"
#include "runtime/plan.h"

namespace netparity::jobs {

struct Job {
  Request request;
  // For messages.
  std::string name;
  Model model;
  // The request's, with the values that were read.
  InputOptions inputs;
  // The other model.
  std::optional<Model> candidate;
  // The request's, with the kernels that tuning chose.
  CompileOptions compile;
  // Of the other model if there is one, and otherwise of the model. Null for another runtime.
  std::shared_ptr<const Plan> plan;

  // The one that the plan is of.
  const Model& compiled() const { return candidate ? *candidate : model; }
};

// Leaves the plan null. A model that is too large for the task is refused.
Job LoadJob(const Request& request, Task task = Task::kCheck);
void CompileJob(Job& job);
// Both of those.
Job PrepareJob(const Request& request, Task task = Task::kCheck);

// Another graph, as the job's own would be compiled.
std::shared_ptr<const Plan> CompileLike(const Job& job, const Graph& graph,
                                        const NamedTensors& inputs);

}  // namespace netparity::jobs
