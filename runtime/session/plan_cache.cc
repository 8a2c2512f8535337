#include "runtime/session/plan_cache.h"

#include <absl/hash/hash.h>

#include <algorithm>

#include "graph/error.h"
#include "runtime/threads.h"

namespace netparity {
namespace {

size_t HashOfShapes(const NamedTensors& inputs) {
  size_t hash = 0;
  for (const auto& [name, value] : inputs) hash = absl::HashOf(hash, value.shape());
  return hash;
}

}  // namespace

PlanCache::PlanCache(Blueprint blueprint, CompileOptions options, size_t most_plans)
    : blueprint_(std::move(blueprint)), options_(std::move(options)), most_plans_(most_plans) {
  options_.kernels.store = std::make_shared<WeightStore>();
  options_.keeps_decisions = false;
  // Whichever thread compiles a plan, it must come out the same.
  options_.threads = GrantedThreadCount(options_.threads);
}

std::shared_ptr<const Plan> PlanCache::PlanFor(const NamedTensors& inputs) {
  if (std::shared_ptr<const Plan> plan = Find(inputs)) return plan;
  const std::scoped_lock one_at_a_time(compiling_);
  if (std::shared_ptr<const Plan> plan = Find(inputs)) return plan;

  // The oldest leaves only afterwards, so the packed weights are never without a holder. It is
  // freed once the lock is open again.
  Entry entry;
  OnThreads(options_.threads.value(), [&] { entry = Make(inputs); });
  const std::scoped_lock lock(mutex_);
  ++compilations_;
  entry.last_use = ++uses_;
  Entry& place = entries_.size() < most_plans_
                     ? entries_.emplace_back()
                     : *std::ranges::min_element(entries_, {}, &Entry::last_use);
  std::swap(place, entry);
  return place.plan;
}

PlanCache::Counts PlanCache::counts() const {
  const std::scoped_lock lock(mutex_);
  return {entries_.size(), compilations_, options_.kernels.store->packings()};
}

bool PlanCache::Entry::Serves(const NamedTensors& inputs) const {
  const auto has_type = [](const auto& entry, const auto& input) {
    return entry.second == input.second.type() && entry.first == input.first;
  };
  return std::ranges::equal(types, inputs, has_type) &&
         std::ranges::all_of(
             values, [&](const auto& entry) { return inputs.at(entry.first) == entry.second; });
}

std::shared_ptr<const Plan> PlanCache::Find(const NamedTensors& inputs) {
  const size_t hash = HashOfShapes(inputs);
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return entry.hash == hash && entry.Serves(inputs); });
  if (found == entries_.end()) return nullptr;
  found->last_use = ++uses_;
  return found->plan;
}

PlanCache::Entry PlanCache::Make(const NamedTensors& inputs) const {
  Entry entry = {.hash = HashOfShapes(inputs)};
  ImportOptions bindings = {.store = options_.kernels.store.get()};
  for (const auto& [name, value] : inputs) {
    entry.types.emplace_back(name, value.type());
    // An input may become a constant of the plan, and its caller may fill it again.
    bindings.input_values.emplace(name, value.Clone());
  }
  Model model = blueprint_(bindings);
  BindInputs(model.graph, inputs);
  for (const auto& [name, value] : model.fixed_inputs) {
    Require(inputs.contains(name), "no value is given for the input {}", name);
    entry.values.emplace(name, bindings.input_values.at(name));
  }
  entry.plan = Compile(std::move(model.graph), options_);
  return entry;
}

}  // namespace netparity
