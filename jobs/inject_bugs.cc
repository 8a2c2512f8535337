#include "jobs/inject_bugs.h"

#include <algorithm>
#include <map>
#include <vector>

#include "check/strength/conditional_bugs.h"
#include "check/strength/injection.h"
#include "graph/error.h"
#include "graph/support/random.h"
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
std::vector<ConditionalBug> Sample(const std::vector<ConditionalBug>& bugs, uint64_t seed) {
  constexpr size_t kMostOfKind = 12;
  std::map<std::pair<Culprit, std::string>, std::vector<ConditionalBug>> kinds;
  for (const ConditionalBug& bug : bugs) kinds[{bug.culprit, bug.bug.kind}].push_back(bug);
  Random random(seed, /*stream=*/0x5A);
  std::vector<ConditionalBug> sample;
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
  const CheckResult result = Judge(job, {.words_conditions = false});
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
  if (!full) bugs = Sample(bugs, clean.inputs.seed);
  const Progress progress = clean.request.begin_progress();
  for (size_t i = 0; i < bugs.size(); ++i) {
    progress("injecting bugs that need a condition",
             static_cast<double>(i) / static_cast<double>(bugs.size()));
    strength.injections.push_back(Try(clean, bugs[i]));
  }
}

}  // namespace

InjectedJob InjectBugs(const Request& request, bool full) {
  InjectedJob injected = {{LoadJob(request)}};
  Job& job = injected.clean.job;
  injected.clean.result = Judge(job);
  if (injected.clean.result.blame) return injected;
  injected.strength = WithContext(job.name, [&] {
    CheckOptions options = CheckOptionsOf(job);
    options.inputs = OrdinaryInputsOf(job);
    return MeasureStrength(job.model.graph, job.compile, {options, full});
  });
  if (request.search_effort > 0) InjectConditionalBugs(job, full, *injected.strength);
  return injected;
}

}  // namespace netparity::jobs
