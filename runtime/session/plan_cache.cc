#include "runtime/session/plan_cache.h"

#include <algorithm>
#include <iterator>

#include "graph/error.h"
#include "runtime/threads.h"

namespace netparity {

PlanCache::PlanCache(Blueprint blueprint, CompileOptions options, size_t most_plans)
    : blueprint_(std::move(blueprint)), options_(std::move(options)), most_plans_(most_plans) {
  options_.kernels.store = std::make_shared<WeightStore>();
  // Whichever thread compiles a plan, it must come out the same.
  options_.threads = GrantedThreadCount(options_.threads);
}

std::shared_ptr<const Plan> PlanCache::PlanFor(const NamedTensors& inputs) {
  if (std::shared_ptr<const Plan> plan = Find(inputs)) return plan;
  const std::scoped_lock one_at_a_time(compiling_);
  if (std::shared_ptr<const Plan> plan = Find(inputs)) return plan;

  // The oldest leaves only afterwards, so the packed weights are never without a holder. It is
  // freed once the lock is open again.
  std::list<Entry> moving;
  OnThreads(options_.threads.value(), [&] { moving.push_back(Make(inputs)); });
  const std::scoped_lock lock(mutex_);
  ++compilations_;
  entries_.splice(entries_.begin(), moving);
  if (entries_.size() > most_plans_)
    moving.splice(moving.end(), entries_, std::prev(entries_.end()));
  return entries_.front().plan;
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
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.Serves(inputs); });
  if (found == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found);
  return found->plan;
}

PlanCache::Entry PlanCache::Make(const NamedTensors& inputs) const {
  Entry entry;
  ImportOptions bindings = {.store = options_.kernels.store.get()};
  for (const auto& [name, value] : inputs) {
    entry.types.emplace_back(name, value.type());
    // An input may become a constant of the plan, and its caller may fill it again.
    bindings.input_values.emplace(name, value.Clone());
  }
  const Model model = blueprint_(bindings);
  BindInputs(model.graph, inputs);
  for (const auto& [name, value] : model.fixed_inputs) {
    Require(inputs.contains(name), "no value is given for the input {}", name);
    entry.values.emplace(name, bindings.input_values.at(name));
  }
  entry.plan = Compile(model.graph, options_);
  return entry;
}

}  // namespace netparity
