#include "jobs/job.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "check/candidates/candidates.h"
#include "check/candidates/file_nodes.h"
#include "check/data/live_weights.h"
#include "check/search/declarations.h"
#include "check/search/inputs/draws.h"
#include "check/search/inputs/early.h"
#include "graph/error.h"
#include "jobs/paths.h"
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

// A file that was read at other sizes is not damaged, so then any fault is a refusal.
void ImportCandidate(Job& job, Task task, bool was_read = false, const PathWish& wish = {}) {
  const CandidateSource& source = job.sources->candidate.value();
  const std::string name = job.request.candidate_name().value();
  // What an optimiser has written is no fault of the user's.
  was_read |= job.request.other_model()->optimizer.has_value();
  const bool is_searched =
      job.request.search_effort > 0 && (was_read || !source.interface().outputs.empty());
  const std::optional<DecoderPair>& decoders = job.sources->decoder_pair;
  if (decoders) decoders->AddCandidatesInputs(job.model.graph);
  if (const auto misfit = is_searched ? source.Misfit(job.model) : std::nullopt) {
    job.refusal = BlameRefusal({}, {}, *misfit);
    return;
  }
  try {
    FollowCandidate(job, wish);
  } catch (const Error& error) {
    if (!is_searched || error.kind() != ErrorKind::kBadInput ||
        !(was_read || search::IsRefusal(source.interface(), job.candidate_trace)))
      throw;
    job.refusal = BlameRefusal(job.model_trace, job.candidate_trace, error.what());
    return;
  }
  for (const std::string& note : job.candidate->notes)
    job.model.notes.push_back(fmt::format("{}: {}", name, note));
  if (decoders) {
    DecoderPair::Matched matched = decoders->Match(job.model.graph, job.candidate->graph);
    std::ranges::move(matched.notes, std::back_inserter(job.model.notes));
    job.counts_past = matched.counts_past;
  }
  WithContext(name, [&] {
    const bool is_packed = task == Task::kRun || job.compile.rewrite.backend != kReferenceBackend;
    RequireRoomFor(is_packed ? task : Task::kCheckOnReference, job.candidate->graph);
    PairOutputsByValue(job.model.graph, job.candidate->graph, job.inputs);
    if (task == Task::kCheck) TakeRoundingOut(job, wish.ignores_overflow);
  });
}

// A merged decoder takes the branch that goes with its past, unless another is wished for.
PathWish WithBranch(const Job& job, PathWish wish) {
  const std::optional<Decoder>& decoder = job.sources->decoder;
  if (!decoder || !decoder->branch) return wish;
  const ByName<Shape> shapes = job.sources->dimensions.ShapesAt(job.sizes);
  const Cache& cache = decoder->first_cache();
  const TensorType type = {WideType(decoder->branch->dtype.value()),
                           shapes.at(decoder->branch->name)};
  wish.inputs.emplace(decoder->branch->name,
                      Tensor::Filled(type, shapes.at(cache.past.name)[cache.axis] > 0 ? 1 : 0));
  return wish;
}

bool IsDerived(const Job& job, const std::string& input) {
  return job.sources->decoder_pair && job.sources->decoder_pair->Derives(input);
}

// The job has its request, its sources and its sizes.
void ImportModel(Job& job, Task task, const ByName<Shape>& overrides = {},
                 const PathWish& wish = {}, const Path* first = nullptr) {
  const Request& request = job.request;
  ImportOptions options = job.sources->dimensions.At(job.sizes);
  options.input_shapes.insert(overrides.begin(), overrides.end());
  options.omits_optionals = wish.omits_optionals;
  options.least_sequence_length = wish.least_sequence_length;
  for (const Declaration& input : job.sources->model.interface.inputs) {
    if (input.is_optional && wish.omits_optionals) options.input_shapes.erase(input.name);
  }
  if (task == Task::kCheck) options.trace = &job.model_trace;
  if (job.sources->chooses_sizes || job.sources->candidate) options.store = &job.sources->store;
  // Another runtime cannot be told what to draw, so it is given a file with the draws in it.
  if (request.other_runtime() != nullptr || request.exported_from() != nullptr)
    options.fixed_seed = static_cast<int64_t>(request.inputs.seed | 1U);
  if (request.follows_paths) {
    FollowModel(job, task, options, WithBranch(job, wish), first);
  } else {
    job.model = job.sources->model.blueprint(options);
  }
  RequireInputsWereRead(request.load, job.model);
  const bool is_packed = task == Task::kRun || !request.candidate_name();
  WithContext(job.name,
              [&] { RequireRoomFor(is_packed ? task : Task::kCheckOnReference, job.model.graph); });
  job.inputs = request.inputs;
  job.inputs.given = job.model.inputs;
  std::ranges::copy(job.sources->notes, std::back_inserter(job.model.notes));
  Graph& graph = job.model.graph;
  for (const Value input : graph.inputs()) {
    if (!request.load.inputs || job.inputs.given.contains(input.name()) ||
        input.name() == kRandomSeed || IsDerived(job, input.name()))
      continue;
    job.model.notes.push_back(fmt::format("{} has no value for the input {}, so it is generated",
                                          request.load.inputs->string(), input.name()));
  }
  if (const size_t count = request.load.inputs ? SamplesIn(*request.load.inputs).size() : 0;
      count > 1)
    job.model.notes.push_back(
        fmt::format("{} holds {} samples; all but the first serve only to measure a copy's loss",
                    request.load.inputs->string(), count));
  job.inputs.given.insert(job.path.inputs.begin(), job.path.inputs.end());
  if (request.live_weights && !job.path.turns.empty())
    FailUnsupported("{}: --weights live would change the path that the data takes, at {}", job.name,
                    job.path.turns[0].node);
  if (request.live_weights)
    graph = WithContext(job.name, [&] {
      return WithLiveWeights(graph, MakeInputs(graph, job.inputs), job.inputs.seed);
    });
}

// An export that fails on inputs which its original takes is wrong. Such a job's graph has only
// inputs.
void ImportExport(Job& job, PathWish wish = {}, const Path* first = nullptr) {
  const NamedTensors inputs = job.sources->InputsAt(job.sizes);
  wish.inputs.insert(inputs.begin(), inputs.end());
  try {
    ImportModel(job, Task::kCheck, {}, wish, first);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadInput || job.model_trace.empty() ||
        !job.model_trace.back().outputs.empty())
      throw;
    job.refusal = {.culprit = Culprit::kCandidate,
                   .site = {{job.model_trace.back().name}, "inputs", {INFINITY}},
                   .detail = fmt::format("only the file fails: {}", error.what())};
    job.path = {};
    for (const auto& [name, value] : inputs) {
      const Tensor& wished = wish.inputs.at(name);
      job.inputs.given.emplace(name, wished.type() == value.type() ? wished : value);
      job.model.graph.AddInput(name, value.type());
    }
  }
}

// A node that fails at sizes that nobody asked for may only need others.
void FailIfSizesAreToBlame(const Error& error, const Job& job) {
  const std::vector<search::Dimension>& open = job.sources->dimensions.open();
  const std::string_view message = error.what();
  if (error.kind() != ErrorKind::kBadInput || open.empty() || !job.sizes.empty() ||
      message.find(": node ") == std::string_view::npos)
    return;
  Fail("{}; that is with {} at 1{}, so give the sizes that the model takes with {}", message,
       fmt::join(std::views::transform(open, &search::Dimension::name), ", "),
       job.sources->chooses_sizes ? ", and no other size that was tried fits" : "",
       open[0].is_named ? fmt::format("--dim {}=N", open.back().name) : "--input-shapes");
}

void RequireKnownNames(const Job& job) {
  const Interface& interface = job.sources->model.interface;
  for (const auto& [name, assumption] : job.sources->assumptions.of) {
    const bool is_dimension = search::HasDimension(interface, name);
    const bool is_input = std::ranges::count(job.model.graph.inputs(), name, &Value::name) > 0 ||
                          job.model.fixed_inputs.contains(name) ||
                          std::ranges::count(interface.overridable, name, &Declaration::name) > 0;
    Require(
        is_input || is_dimension,
        "{}: an assumption is about {}, which is no input or open dimension; the inputs are: {}",
        job.name, name,
        fmt::join(std::views::transform(job.model.graph.inputs(), &Value::name), ", "));
    Require(is_input || (assumption.without.empty() && assumption.never.empty()),
            "{0}: {1} is a dimension, and takes only a range, as in {1}:[1,128]", job.name, name);
  }
}

bool GivesSameTypes(const Job& job) {
  return job.candidate &&
         std::ranges::all_of(job.model.graph.outputs(), [&](const GraphOutput& ours) {
           const std::optional<Value> theirs = job.candidate->graph.FindOutput(ours.name);
           return !theirs || theirs->type() == ours.value.type();
         });
}

}  // namespace

Job LoadJob(const Request& request, Task task) {
  RequireConsistent(request);
  const auto sources = std::make_shared<const Sources>(request);
  const std::vector<Sizes> choices = sources->FirstSizes();
  Job job{.request = request,
          .name = request.model,
          .compile = request.compile,
          .sources = sources,
          .sizes = choices[0]};
  try {
    if (request.exported_from() != nullptr) {
      ImportExport(job);
    } else {
      ImportModel(job, task, {}, {sources->examples.At(sources->dimensions, job.sizes)});
    }
  } catch (const Error& error) {
    FailIfSizesAreToBlame(error, job);
    throw;
  }
  RequireKnownNames(job);
  if (!sources->candidate) return job;
  ImportCandidate(job, task);
  for (size_t i = 1; i < choices.size() && !GivesSameTypes(job); ++i) {
    try {
      if (Job other = Resized(job, choices[i]); GivesSameTypes(other)) return other;
    } catch (const Error&) {
      continue;  // The model refuses them.
    }
  }
  return job;
}

Job Resized(const Job& job, const Sizes& sizes, const ByName<Shape>& overrides,
            const PathWish& wish) {
  Job resized{.request = job.request,
              .name = job.name,
              .compile = job.compile,
              .sources = job.sources,
              .sizes = sizes};
  if (job.request.exported_from() != nullptr) {
    ImportExport(resized, wish, &job.path);
    return resized;
  }
  ImportModel(resized, Task::kCheck, overrides, wish, &job.path);
  search::RequireValidIndices(resized.model.graph);
  if (job.sources->candidate)
    ImportCandidate(resized, Task::kCheck, job.candidate.has_value(), wish);
  return resized;
}

void TakeRoundingOut(Job& job, bool ignores_overflow) {
  Graph& graph = job.candidate.value().graph;
  const auto inputs = [&] {
    return search::DrawnEarly(job.model.graph, job.inputs, job.sources->assumptions, {},
                              search::kOrdinaryKind, job.sources->dimensions.Longest(job.sizes));
  };
  std::optional<RoundedCopy> copy =
      FindRounding(job.model.graph, graph, inputs, job.sources->copy_memory);
  if (!copy) return;
  copy->keeps_overflow = !ignores_overflow;
  for (auto& [name, range] : copy->limits) {
    constexpr double kLargest = 1024;
    if (ignores_overflow && !copy->calibrated.contains(name)) range = {-kLargest, kLargest};
  }
  job.copy = std::make_shared<const RoundedCopy>(*std::move(copy));
  NarrowTypes narrow = graph.narrow_types();
  // A copy may take and give 16-bit floats in the place of the model's.
  std::erase_if(narrow, [&](const auto& entry) {
    return IsFloat(entry.second) && !job.model.graph.narrow_types().contains(entry.first);
  });
  graph = job.copy->Unrounded();
  graph.SetNarrowTypes(narrow);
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
