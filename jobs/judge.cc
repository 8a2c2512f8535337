#include "jobs/judge.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "check/decoders/sizes.h"
#include "check/exports/export_contest.h"
#include "check/paths/choices.h"
#include "check/search/budget.h"
#include "check/search/declarations.h"
#include "check/search/inputs/draws.h"
#include "check/search/inputs/ordinary.h"
#include "check/search/search.h"
#include "graph/error.h"
#include "jobs/command_contest.h"
#include "jobs/decoders.h"
#include "jobs/folds.h"
#include "jobs/losses.h"
#include "jobs/optimizer.h"

namespace netparity::jobs {
namespace {

using search::Contest;
using search::Opponent;

const search::Assumptions& AssumptionsOf(const Job& job) {
  return job.sources ? job.sources->assumptions : job.request.assumptions;
}

Opponent OpponentOf(const Request& request) {
  if (request.other_runtime() != nullptr) return Opponent::kCommand;
  if (request.exported_from() != nullptr) return Opponent::kOriginal;
  return request.other_model() != nullptr ? Opponent::kFile : Opponent::kOwnRewrite;
}

// The initializers that a caller may override, unless the user has said that none does.
std::vector<Declaration> Overridable(const Job& job) {
  const Interface& interface = job.sources->model.interface;
  std::vector<Declaration> inputs = interface.overridable;
  std::erase_if(inputs, [&](const Declaration& input) {
    const auto assumed = AssumptionsOf(job).of.find(input.name);
    return interface.lists_every_weight ||
           (assumed != AssumptionsOf(job).of.end() &&
            assumed->second.without.contains(search::Trait::kOverride));
  });
  return inputs;
}

std::vector<Finding> ObjectionsTo(const Job& job) {
  if (job.refusal) return {{*job.refusal}};
  if (!job.candidate || job.request.search_effort == 0) return {};
  const Interface& theirs = job.sources->candidate.value().interface();
  if (theirs.outputs.empty()) return {};
  std::vector<Finding> objections = search::WrongOutputDeclarations(
      job.sources->model.interface, job.model.graph, theirs, job.candidate->graph);
  std::ranges::copy(search::LostOverrides(Overridable(job), job.model_trace, theirs),
                    std::back_inserter(objections));
  return objections;
}

void CheckChoicesToo(const std::shared_ptr<const Job>& job, Contest& contest) {
  contest.check = [job, check = contest.check](const InputOptions& inputs) {
    CheckResult result = check(inputs);
    if (!result.blame) result.blame = FindWrongChoice(job->path, job->compile);
    result.Conclude();
    return result;
  };
}

void AddPaths(const Job& job, Contest& contest) {
  contest.model_path = job.path;
  contest.candidate_path = job.candidate_path;
  // A candidate that has no choice of its own, or shows none, cannot be given the model's.
  if (job.request.candidate_name() && job.candidate_path.inputs.empty())
    contest.candidate_path.may_have_flipped =
        std::ranges::any_of(job.path.choices, &Choice::is_fragile);
  // Following a path runs what decides it, and against a file does so in float64 too.
  for (const Path* path : {&job.path, &job.candidate_path}) {
    if (path->whole)
      contest.setup_work +=
          ((job.request.candidate_name() ? 3 : 1) * search::WorkOf(*path->whole)) +
          search::WorkOfNodes(8 * path->turns.size());
  }
}

// `first` is the job at the sizes of the examples.
void AddPlacing(const std::shared_ptr<const Job>& job, const Job& first, Contest& contest) {
  contest.place = [job, &first](const NamedTensors& witness, Blame& blame) {
    if (blame.site.nodes.empty()) return;
    NamedTensors usual = first.inputs.given;
    usual.merge(first.sources->InputsAt(first.sizes));
    job->request.exported_from()->original->Place({&job->model.graph, &job->model_trace, witness},
                                                  {&first.model.graph, &first.model_trace, usual},
                                                  blame);
  };
}

// It keeps the job alive.
Contest ContestOf(const std::shared_ptr<const Job>& job, const Job& first, CheckOptions options) {
  options.inputs = job->inputs;
  for (const Path* path : {&job->path, &job->candidate_path}) {
    for (const auto& [name, value] : path->inputs) {
      // Further runs would move it, and leave the path.
      if (IsFloat(value.dtype())) options.most_runs = 1;
      if (!job->model.inputs.contains(name)) options.inputs.given.erase(name);
    }
  }
  const auto compile = [job] {
    return job->plan ? job->plan : Compile(job->compiled().graph, job->compile);
  };
  const Graph& model = job->model.graph;
  Contest contest;
  if (job->request.other_runtime() != nullptr) {
    contest = CommandContest(*job, options);
    contest.check = [job, check = contest.check](const InputOptions& inputs) {
      return check(inputs);
    };
  } else if (job->refusal) {
    contest = {.model = model.Clone(), .inputs = options.inputs};
  } else if (const ExportedFrom* source = job->request.exported_from()) {
    contest = ExportContest(model, source->original, options);
  } else if (job->candidate) {
    contest = search::FileContest(model, job->candidate->graph, compile,
                                  job->compile.rewrite.backend == kReferenceBackend, options);
  } else {
    contest = search::OwnContest(model, compile(), options);
    contest.setup_work = (job->request.live_weights ? 6 : 2) * search::WorkOf(model);
    if (!job->path.choices.empty()) CheckChoicesToo(job, contest);
  }
  AddPaths(*job, contest);
  if (job->copy) contest.limits = job->copy->limits;
  contest.sizes = job->sizes;
  contest.fixed_inputs = job->model.fixed_inputs;
  std::ranges::copy(ObjectionsTo(*job), std::back_inserter(contest.objections));
  if (job->sources)
    contest.examples = job->sources->examples.At(job->sources->dimensions, job->sizes);
  if (job->sources && job->sources->decoder) AddRealPast(*job, contest);
  if (job->request.exported_from() != nullptr) AddPlacing(job, first, contest);
  contest.model_trace = job->model_trace;
  contest.candidate_trace = job->candidate_trace;
  return contest;
}

// None if the model refuses that.
std::optional<Contest> Rematch(const Job& job, const Sizes& sizes, const NamedTensors& defaults,
                               const CheckOptions& options, const PathWish& wish = {}) {
  ByName<Shape> overrides;
  for (const auto& [name, value] : defaults) overrides.emplace(name, value.shape());
  std::shared_ptr<const Job> resized;
  try {
    resized = std::make_shared<const Job>(Resized(job, sizes, overrides, wish));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInternal) throw;
    return std::nullopt;
  }
  // A size counts as tried only if the original takes it.
  if (const ExportedFrom* source = job.request.exported_from();
      source != nullptr && (resized->refusal || sizes != job.sizes)) {
    NamedTensors inputs = resized->inputs.given;
    inputs.merge(job.sources->InputsAt(sizes));
    if (!source->original->Run(inputs, /*exact=*/true)) return std::nullopt;
  }
  Contest contest = ContestOf(resized, job, options);
  contest.default_values = defaults;
  return contest;
}

std::optional<Contest> WithOverrides(const Job& job, const CheckOptions& options) {
  constexpr size_t kMostOverrides = 16;
  NamedTensors defaults;
  for (const Declaration& input : Overridable(job)) {
    const bool is_in_both = !job.sources->candidate ||
                            std::ranges::count(job.sources->candidate->interface().overridable,
                                               input.name, &Declaration::name) > 0;
    for (const TracedNode& node : job.model_trace) {
      const auto value = std::ranges::find(node.inputs, input.name, &TracedValue::name);
      if (!is_in_both || value == node.inputs.end() || !value->constant ||
          defaults.size() == kMostOverrides)
        continue;
      // One that decides a shape cannot be an input.
      if (Rematch(job, job.sizes, {{input.name, *value->constant}}, options))
        defaults.emplace(input.name, *value->constant);
      break;
    }
  }
  return defaults.empty() ? std::nullopt : Rematch(job, job.sizes, defaults, options);
}

search::Rematches RematchesOf(const Job& job, const CheckOptions& options) {
  if (!job.sources) return {};
  search::Rematches rematches;
  rematches.along = [&job, options](const Sizes& sizes, const PathWish& wish) {
    return Rematch(job, sizes, {}, options, wish);
  };
  if (job.request.search_effort > 0 && job.model.inputs.empty()) {
    const std::vector<Declaration>& inputs = job.sources->model.interface.inputs;
    if (job.copy && job.copy->limits.size() > job.copy->calibrated.size())
      rematches.other_forms.push_back({.ignores_overflow = true});
    if (std::ranges::any_of(inputs, &Declaration::is_optional))
      rematches.other_forms.push_back({.omits_optionals = true});
    if (std::ranges::any_of(inputs,
                            [](const Declaration& input) { return input.name.ends_with("[1]"); }))
      rematches.other_forms.push_back({.least_sequence_length = 3});
  }
  if (!job.sources->fit) return rematches;
  rematches.dimensions = job.sources->dimensions;
  rematches.fit = *job.sources->fit;
  if (const std::optional<Decoder>& decoder = job.sources->decoder)
    rematches.essential = PrefillAndStep(*decoder, rematches.dimensions, rematches.fit);
  rematches.at = [&job, options](const Sizes& sizes) { return Rematch(job, sizes, {}, options); };
  // Live weights replace the defaults, and a command may not know of the inputs.
  if (const ExportedFrom* source = job.request.exported_from())
    rematches.landmarks = source->original->description().sizes;
  else if (!job.request.live_weights && job.request.other_runtime() == nullptr)
    rematches.with_overrides = [&job, options] { return WithOverrides(job, options); };
  return rematches;
}

}  // namespace

InputOptions OrdinaryInputsOf(const Job& job) {
  const Graph& model = job.model.graph;
  const search::Domains domains = search::InferDomains(model, job.inputs, AssumptionsOf(job));
  return search::Drawing(job.inputs, domains,
                         search::ChooseOrdinaryKind(model, job.inputs, domains));
}

CheckOptions CheckOptionsOf(const Job& job) {
  CheckOptions options = {.inputs = job.inputs,
                          .tolerance = job.request.tolerance,
                          .progress = job.request.begin_progress()};
  if (job.request.other_model() != nullptr) {
    options.cure =
        "try other inputs, or an earlier value that both files name with --output; an untrained "
        "model needs live weights before the candidate is made from it (see docs/cli.md)";
  } else if (job.request.exported_from() != nullptr) {
    options.cure = "try other examples, or trained weights";
  } else if (job.request.live_weights) {
    options.cure = "try other inputs, or an earlier value with --output";
  }
  return options;
}

CheckResult Judge(Job& job, const JudgeOptions& how) {
  CheckOptions options = CheckOptionsOf(job);
  options.most_runs = how.most_runs;
  const Opponent opponent = OpponentOf(job.request);
  if (!job.plan && !job.refusal && opponent != Opponent::kCommand) CompileJob(job);
  const auto search = [&] {
    Contest first = ContestOf({std::shared_ptr<void>(), &job}, job, options);
    if (!how.examples.empty()) first.examples = how.examples;
    return search::Search(std::move(first), opponent,
                          {job.request.search_effort, AssumptionsOf(job), options.tolerance,
                           options.progress, how.words_conditions},
                          RematchesOf(job, options));
  };
  CheckResult result = opponent == Opponent::kCommand ? search() : WithContext(job.name, search);
  if (const ExportedFrom* source = job.request.exported_from(); source != nullptr && !result.blame)
    source->original->Conclude(result);
  if (opponent != Opponent::kOwnRewrite && !options.tolerance)
    DoubtRoundingOfFolds(job.model_trace, result);
  if (how.tries_rules && opponent == Opponent::kOwnRewrite && job.request.search_effort > 0 &&
      job.sources && job.sources->decoder) {
    options = {};  // Its stage of progress ends.
    WithContext(job.name, [&] { JudgeDecoder(job, result); });
  }
  if (how.measures_loss) JudgeLoss(job, job.copy ? OrdinaryInputsOf(job) : InputOptions(), result);
  return result;
}

CheckedJob CheckThenTime(const Request& request, double seconds, bool profile) {
  CheckedJob checked = {LoadJob(WithOptimizerRun(request))};
  checked.result = Judge(checked.job);
  if (checked.result.blame || request.candidate_name()) return checked;
  // What decides a path is part of the work, and the job's own plan lacks it.
  const Job& job = checked.job;
  const Graph& graph = job.path.whole ? *job.path.whole : job.model.graph;
  checked.timed_plan = job.path.whole ? Compile(graph, job.compile) : job.plan;
  const NamedTensors inputs = MakeInputs(job.model.graph, OrdinaryInputsOf(job));
  checked.timing = TimeAgainstEager(graph, checked.timed_plan, inputs, seconds);
  if (profile) checked.profile = Profile(checked.timed_plan, inputs, seconds / 3);
  return checked;
}

}  // namespace netparity::jobs
