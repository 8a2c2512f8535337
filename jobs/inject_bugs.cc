#include "jobs/inject_bugs.h"

#include <algorithm>
#include <map>
#include <vector>

#include "check/strength/conditional_bugs.h"
#include "check/strength/copy_bugs.h"
#include "check/strength/decoder_bugs.h"
#include "check/strength/injection.h"
#include "graph/error.h"
#include "graph/support/random.h"
#include "jobs/decoders.h"
#include "kernels/libtorch/evaluate.h"
#include "runtime/context.h"

namespace netparity::jobs {
namespace {

// The model with every free dimension doubled. None if it has none, or refuses that.
std::optional<Job> Larger(const Job& job) {
  if (job.sizes.empty() || !job.sources->fit) return std::nullopt;
  Sizes sizes = job.sizes;
  for (auto& [name, size] : sizes) size *= 2;
  sizes = job.sources->fit.value().Related(sizes);
  if (!job.sources->dimensions.Allow(sizes)) return std::nullopt;
  try {
    return Resized(job, sizes);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Each costs a whole search, so a seeded sample of each kind stands for the rest.
template <typename AnyBug, typename KindOf>
std::vector<AnyBug> Sample(const std::vector<AnyBug>& bugs, const KindOf& kind_of, uint64_t seed) {
  constexpr size_t kMostOfKind = 12;
  std::map<std::invoke_result_t<KindOf, AnyBug>, std::vector<AnyBug>> kinds;
  for (const AnyBug& bug : bugs) kinds[kind_of(bug)].push_back(bug);
  Random random(seed, /*stream=*/0x5A);
  std::vector<AnyBug> sample;
  for (auto& [kind, alike] : kinds) {
    while (alike.size() > kMostOfKind) alike.erase(alike.begin() + (random.Word() % alike.size()));
    std::ranges::move(alike, std::back_inserter(sample));
  }
  return sample;
}

// Whether the blame names the bug's nodes, and none that was not fused with them.
bool IsRightBlame(const Blame& blame, const Injection& injection, const Graph& rewritten) {
  const auto is_among = [](const std::vector<std::string>& all) {
    return [&all](const std::string& name) { return std::ranges::count(all, name) > 0; };
  };
  std::vector<std::string> group = injection.nodes;
  for (const Node& node : rewritten.nodes()) {
    if (std::ranges::any_of(node.sources(), is_among(injection.nodes)))
      std::ranges::copy(node.sources(), std::back_inserter(group));
  }
  return blame.culprit == injection.culprit && blame.name == kInjectedBug &&
         std::ranges::all_of(injection.nodes, is_among(blame.site.nodes)) &&
         std::ranges::all_of(blame.site.nodes, is_among(group));
}

Injection Try(const Job& clean, const ConditionalBug& bug) {
  Job job = Resized(clean, clean.sizes);
  job.request.begin_progress = Request().begin_progress;
  job.request.tuning_file.reset();
  job.compile = (bug.culprit == Culprit::kPass ? WithWrongPass : WithWrongKernel)(
      clean.compile, bug.node->name(), bug.bug);
  const CheckResult result = Judge(job, {.words_conditions = false, .tries_rules = false});
  const NamedTensors inputs = MakeInputs(job.model.graph, job.inputs);
  Injection injection = {.culprit = bug.culprit,
                         .kind = bug.bug.kind,
                         .nodes = bug.node->sources(),
                         .caught = result.blame.has_value(),
                         .caught_by_allclose = FindDifference(Context(job.plan).Run(inputs),
                                                              Evaluate(job.model.graph, inputs))
                                                   .has_value(),
                         .fully_checked = true,
                         .is_conditional = true};
  injection.blamed = result.blame && IsRightBlame(*result.blame, injection, clean.plan->graph);
  if (!injection.caught)
    injection.explanation = fmt::format("none of {} trials showed it, and the verdict was {}",
                                        result.search.trials, result.verdict);
  return injection;
}

void InjectConditionalBugs(const Job& clean, bool full, Strength& strength) {
  const std::optional<Job> larger = Larger(clean);
  const Graph& model = clean.model.graph;
  std::vector<ConditionalBug> bugs = ConditionalBugs(
      model, larger ? larger->model.graph : model, clean.plan->graph,
      search::InferDomains(model, clean.inputs, clean.sources->assumptions), clean.inputs.seed);
  const auto kind_of = [](const ConditionalBug& bug) {
    return std::pair(bug.culprit, bug.bug.kind);
  };
  if (!full) bugs = Sample(bugs, kind_of, clean.inputs.seed);
  const Progress progress = clean.request.begin_progress();
  for (size_t i = 0; i < bugs.size(); ++i) {
    progress("injecting bugs that need a condition",
             static_cast<double>(i) / static_cast<double>(bugs.size()));
    strength.injections.push_back(Try(clean, bugs[i]));
  }
}

// The file itself is wrong, so our rewrite agrees with it, and only the rules of decoders can tell.
Injection TryInFile(const Job& clean, const FileBug& bug, const NamedTensors& inputs) {
  Player player = clean.sources->MakePlayer(clean.inputs.seed, [&](const ImportOptions& options) {
    Model model = clean.sources->model.blueprint(options);
    bug.inject(model.graph);
    return model;
  });
  const std::vector<Finding> findings = TryRules(player, DrawTokens(clean), UsesOf(clean)).findings;
  Graph wrong = clean.model.graph.Clone();
  bug.inject(wrong);
  return {
      .culprit = Culprit::kModel,
      .kind = bug.kind,
      .nodes = {bug.node},
      .caught = !findings.empty(),
      .caught_by_allclose =
          FindDifference(Evaluate(wrong, inputs), Evaluate(clean.model.graph, inputs)).has_value(),
      .blamed = !findings.empty() && std::ranges::count(findings[0].blame.site.nodes, bug.node) > 0,
      .fully_checked = true,
      .explanation = "no rule of decoders was broken"};
}

void InjectIntoDecoder(const CheckedJob& clean, bool full, Strength& strength) {
  const Job& job = clean.job;
  const auto holds = [&](std::string_view word) {
    return std::ranges::any_of(clean.result.decoder_trials, [&](const DecoderTrial& trial) {
      return trial.outcome == DecoderTrial::Outcome::kHolds &&
             trial.rule.find(word) != std::string::npos;
    });
  };
  if (!holds("steps")) return;
  std::vector<FileBug> bugs =
      FileBugs(job.sources->decoder.value(), job.model.graph, /*takes_padding=*/holds("left"));
  if (!full) bugs = Sample(bugs, [](const FileBug& bug) { return bug.kind; }, job.inputs.seed);
  const NamedTensors inputs = MakeInputs(job.model.graph, OrdinaryInputsOf(job));
  const Progress progress = job.request.begin_progress();
  for (size_t i = 0; i < bugs.size(); ++i) {
    progress("injecting bugs into the file",
             static_cast<double>(i) / static_cast<double>(bugs.size()));
    strength.injections.push_back(TryInFile(job, bugs[i], inputs));
  }
}

// None if it changes no value.
std::optional<Injection> TryInCopy(const Job& clean, const CopyBug& bug, const NamedTensors& inputs,
                                   const NamedTensors& right) {
  constexpr size_t kMostBlamed = 8;
  Job job = Resized(clean, clean.sizes);
  job.request.begin_progress = Request().begin_progress;
  // These bugs show on any input.
  job.request.search_effort = 0;
  Graph& graph = job.candidate.value().graph = job.copy->graph.Clone();
  bug.bug.Inject(graph, graph.FindValue(bug.node).value().producer());
  const NamedTensors outputs = Evaluate(graph, inputs);
  if (outputs == right) return std::nullopt;
  job.copy.reset();
  TakeRoundingOut(job);
  const CheckResult result = Judge(job, {.words_conditions = false, .measures_loss = false});
  // A shift of every key of an attention cancels in its softmax, and moves only the rounding.
  const auto exact = [&](const Job& of) {
    return Evaluate(of.candidate.value().graph, inputs, Precision::kFloat64);
  };
  if (!result.blame && !FindDifference(exact(job), exact(clean), {.atol = 1e-12, .rtol = 1e-12}))
    return std::nullopt;
  Injection injection = {
      .culprit = Culprit::kCandidate,
      .kind = bug.bug.kind,
      .nodes = {bug.at_fault[0]},
      .caught = result.blame.has_value(),
      .caught_by_allclose = FindDifference(outputs, right).has_value(),
      .fully_checked = true,
      .explanation = "with the rounding taken out, it is within the bound of float32"};
  if (const std::optional<Blame>& blame = result.blame)
    injection.blamed =
        blame->site.nodes.size() <= kMostBlamed &&
        std::ranges::find_first_of(blame->site.nodes, bug.at_fault) != blame->site.nodes.end();
  return injection;
}

Strength InjectIntoCopy(const Job& clean, bool full) {
  if (!clean.copy)
    FailUnsupported(
        "{} is not the model in low precision; to inject bugs into our own rewrite, leave it out",
        clean.request.candidate_name().value());
  std::vector<CopyBug> bugs = CopyBugs(*clean.copy, clean.sources->copy_memory.clamps);
  if (!full)
    bugs = Sample(bugs, [](const CopyBug& bug) { return bug.bug.kind; }, clean.inputs.seed);
  const NamedTensors inputs = MakeInputs(clean.model.graph, OrdinaryInputsOf(clean));
  const NamedTensors right = Evaluate(clean.copy->graph, inputs);
  const Progress progress = clean.request.begin_progress();
  Strength strength;
  for (size_t i = 0; i < bugs.size(); ++i) {
    progress("injecting bugs", static_cast<double>(i) / static_cast<double>(bugs.size()));
    if (std::optional<Injection> injection = TryInCopy(clean, bugs[i], inputs, right)) {
      strength.injections.push_back(*std::move(injection));
    } else {
      ++strength.without_effect;
    }
  }
  return strength;
}

}  // namespace

InjectedJob InjectBugs(const Request& request, bool full) {
  InjectedJob injected = {{LoadJob(request)}};
  Job& job = injected.clean.job;
  injected.clean.result = Judge(job, {.measures_loss = false});
  if (injected.clean.result.blame) return injected;
  if (job.candidate) {
    injected.strength = InjectIntoCopy(job, full);
    return injected;
  }
  injected.strength = WithContext(job.name, [&] {
    CheckOptions options = CheckOptionsOf(job);
    options.inputs = OrdinaryInputsOf(job);
    return MeasureStrength(job.model.graph, job.compile, {options, full});
  });
  if (request.search_effort > 0) InjectConditionalBugs(job, full, *injected.strength);
  InjectIntoDecoder(injected.clean, full, *injected.strength);
  return injected;
}

}  // namespace netparity::jobs
