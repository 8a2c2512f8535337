#include "runtime/session/plan_cache.h"

#include <absl/hash/hash.h>

#include <algorithm>

#include "graph/analysis/cutter.h"
#include "graph/error.h"
#include "runtime/context.h"
#include "runtime/threads.h"

namespace netparity {
namespace {

constexpr size_t kLeastLentBytes = 64 << 10;

size_t HashOfShapes(const NamedTensors& inputs) {
  size_t hash = 0;
  for (const auto& [name, value] : inputs) hash = absl::HashOf(hash, value.shape());
  return hash;
}

}  // namespace

PlanCache::PlanCache(Blueprint blueprint, CompileOptions options, size_t most_routes, Edit edit)
    : blueprint_(std::move(blueprint)),
      options_(std::move(options)),
      most_routes_(most_routes),
      edit_(std::move(edit)) {
  if (!options_.kernels.store) options_.kernels.store = std::make_shared<WeightStore>();
  options_.only_runs = true;
  options_.least_lent_bytes = kLeastLentBytes;
  // Whichever thread compiles a plan, it must come out the same.
  options_.threads = GrantedThreadCount(options_.threads);
}

NamedTensors PlanCache::Run(const NamedTensors& inputs, const Execute& execute) {
  Journey journey = {&inputs, &execute};
  const std::shared_ptr<const Route> route = Follow(journey);
  return InOuterTypes(route->narrow_types, RunStage(route->last_plan, journey));
}

std::shared_ptr<const Plan> PlanCache::PlanFor(const NamedTensors& inputs, const Execute& execute) {
  Journey journey = {&inputs, &execute};
  return Follow(journey)->last_plan;
}

PlanCache::Counts PlanCache::counts() const {
  const std::scoped_lock lock(mutex_);
  return {entries_.size(), compilations_, options_.kernels.store->packings()};
}

std::shared_ptr<const PlanCache::Route> PlanCache::Follow(Journey& journey) {
  for (const auto& [name, value] : *journey.inputs)
    journey.values.emplace(name, value.ConvertedTo(WideType(value.dtype())));
  std::shared_ptr<const Route> route = FindOrAdd(journey);
  while (journey.done.size() < route->early_stages.size()) {
    const Stage& stage = route->early_stages[journey.done.size()];
    if (Advance(stage, journey) != stage.answer) route = FindOrAdd(journey);
  }
  return route;
}

NamedTensors PlanCache::RunStage(const std::shared_ptr<const Plan>& plan, Journey& journey) {
  if (std::ranges::count(plan->graph.inputs(), kRandomSeed, &Value::name) > 0 &&
      !journey.values.contains(kRandomSeed))
    journey.values.emplace(kRandomSeed, Tensor::Of({}, {next_seed_++}));
  const Execute& execute = *journey.execute;
  return execute ? execute(plan, journey.values) : Context(plan).Run(journey.values);
}

const Tensor& PlanCache::Advance(Stage stage, Journey& journey) {
  NamedTensors saved = RunStage(stage.plan, journey);
  stage.answer = saved.at(stage.question);
  journey.values.merge(saved);
  return journey.done.emplace_back(std::move(stage)).answer;
}

bool PlanCache::Route::Serves(const NamedTensors& inputs, const std::vector<Stage>& done) const {
  const auto has_type = [](const auto& entry, const auto& input) {
    return entry.second == input.second.type() && entry.first == input.first;
  };
  return std::ranges::equal(types, inputs, has_type) &&
         std::ranges::all_of(
             values, [&](const auto& entry) { return inputs.at(entry.first) == entry.second; }) &&
         std::ranges::mismatch(done, early_stages, {}, &Stage::answer, &Stage::answer).in1 ==
             done.end();
}

std::shared_ptr<const PlanCache::Route> PlanCache::Find(const Journey& journey) {
  const size_t hash = HashOfShapes(*journey.inputs);
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.hash == hash && entry.route->Serves(*journey.inputs, journey.done);
  });
  if (found == entries_.end()) return nullptr;
  found->last_use = ++uses_;
  return found->route;
}

std::shared_ptr<const PlanCache::Route> PlanCache::FindOrAdd(Journey& journey) {
  if (std::shared_ptr<const Route> route = Find(journey)) return route;
  const std::scoped_lock one_at_a_time(compiling_);
  if (std::shared_ptr<const Route> route = Find(journey)) return route;

  // The oldest leaves only afterwards, so the packed weights are never without a holder. It is
  // freed once the lock is open again.
  Entry entry = {.hash = HashOfShapes(*journey.inputs)};
  OnThreads(options_.threads.value(),
            [&] { entry.route = std::make_shared<const Route>(Make(journey)); });
  const std::scoped_lock lock(mutex_);
  ++compilations_;
  entry.last_use = ++uses_;
  Entry& place = entries_.size() < most_routes_
                     ? entries_.emplace_back()
                     : *std::ranges::min_element(entries_, {}, &Entry::last_use);
  std::swap(place, entry);
  return place.route;
}

PlanCache::Route PlanCache::Make(Journey& journey) {
  const NamedTensors& inputs = *journey.inputs;
  Route route;
  ImportOptions bindings = {
      .input_values = inputs, .store = options_.kernels.store.get(), .names_all_inputs = true};
  for (const auto& [name, value] : inputs) route.types.emplace_back(name, value.type());
  // The import starts from the beginning, and so first asks what has been answered already.
  Cutter cutter;
  size_t asked = 0;
  bindings.answer = [&](const Question& question) {
    Graph stage = cutter.Until(question.value, question.is_live);
    if (asked == journey.done.size())
      Advance({Compile(std::move(stage), options_), Cutter::SavedName(question.value)}, journey);
    return journey.done[asked++].answer;
  };
  Model model = blueprint_(bindings);
  if (!model.fixed_inputs.empty()) {
    // Those become constants of the plan, and their caller may fill them again.
    for (auto& [name, value] : bindings.input_values) value = value.Clone();
    model = blueprint_(bindings);
  }

  for (const Value input : model.graph.inputs()) {
    if (input.name() != kRandomSeed) BindInput(input, journey.values);
  }
  for (const auto& [name, value] : model.fixed_inputs) {
    Require(inputs.contains(name), "no value is given for the input {}", name);
    route.values.emplace(name, bindings.input_values.at(name));
  }
  route.early_stages = journey.done;
  route.narrow_types = model.graph.narrow_types();
  Graph last = asked == 0 ? std::move(model.graph) : cutter.Rest(model.graph.outputs());
  route.last_plan = Compile(edit_ ? edit_(std::move(last)) : std::move(last), options_);
  return route;
}

}  // namespace netparity
