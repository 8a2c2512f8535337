#include "jobs/job.h"

#include <vector>

#include "check/candidates/candidates.h"
#include "check/data/live_weights.h"
#include "graph/error.h"
#include "models/candidate.h"
#include "models/load.h"
#include "runtime/tuning/tuning_file.h"

namespace netparity::jobs {

namespace {

CompileOptions Tuned(const Job& job, const Graph& graph, const NamedTensors& inputs,
                     std::vector<std::string>& notes) {
  TuningFile file(job.request.tuning_file.value(), FindBackend(job.compile.rewrite.backend));
  const Tuning measured = MeasureChoices(graph, job.compile, inputs, file.tuning());
  file.Add(measured);
  notes.insert(notes.end(), file.notes().begin(), file.notes().end());
  notes.push_back(fmt::format("tuned by {}; kinds of node timed just now: {}",
                              job.request.tuning_file->string(), measured.size()));
  CompileOptions options = job.compile;
  options.kernels.choose = ChooseFastest(file.tuning());
  return options;
}

}  // namespace

Job LoadJob(const Request& request, Task task) {
  RequireConsistent(request);
  Job job{.request = request,
          .name = request.model,
          .model = LoadModel(request.model, request.load),
          .inputs = request.inputs,
          .compile = request.compile};
  WithContext(job.name, [&] { RequireRoomFor(task, job.model.graph); });
  job.inputs.given = job.model.inputs;
  if (const OtherModel* other = request.other_model()) {
    job.candidate = CandidateSource(other->name, request.load).For(job.model);
    for (const std::string& note : job.candidate->notes)
      job.model.notes.push_back(fmt::format("{}: {}", other->name, note));
    WithContext(other->name, [&] {
      RequireRoomFor(task, job.candidate->graph);
      PairOutputsByValue(job.model.graph, job.candidate->graph, job.inputs);
    });
  }
  Graph& graph = job.model.graph;
  for (const Value input : graph.inputs()) {
    if (!request.load.inputs || job.inputs.given.contains(input.name())) continue;
    job.model.notes.push_back(fmt::format("{} has no value for the input {}, so it is generated",
                                          request.load.inputs->string(), input.name()));
  }
  if (request.live_weights)
    graph = WithContext(job.name, [&] {
      return WithLiveWeights(graph, MakeInputs(graph, job.inputs), job.inputs.seed);
    });
  return job;
}

void CompileJob(Job& job) {
  const Graph& graph = job.compiled().graph;
  job.plan = WithContext(job.request.candidate_name().value_or(job.name), [&] {
    if (job.request.tuning_file)
      job.compile = Tuned(job, graph, MakeInputs(job.model.graph, job.inputs), job.model.notes);
    return Compile(graph, job.compile);
  });
}

std::shared_ptr<const Plan> CompileLike(const Job& job, const Graph& graph,
                                        const NamedTensors& inputs) {
  std::vector<std::string> unread_notes;
  return Compile(graph,
                 job.request.tuning_file ? Tuned(job, graph, inputs, unread_notes) : job.compile);
}

Job PrepareJob(const Request& request, Task task) {
  Job job = LoadJob(request, task);
  CompileJob(job);
  return job;
}

}  // namespace netparity::jobs
