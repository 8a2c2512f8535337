#include "runtime/session/context_pool.h"

#include <utility>

namespace netparity {

NamedTensors ContextPool::Run(const std::shared_ptr<const Plan>& plan, const NamedTensors& inputs,
                              const Context::Observer& observer) {
  std::unique_ptr<Lane> lane;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    lane = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!lane) lane = std::make_unique<Lane>();
  NamedTensors outputs;
  for (size_t i = 0; const Tensor& result :
                     lane->ContextFor(plan).RunJoined(BindInputs(plan->graph, inputs), observer))
    outputs.emplace(plan->graph.outputs()[i++].name, result.Clone());
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(lane));
  return outputs;
}

Context& ContextPool::Lane::ContextFor(const std::shared_ptr<const Plan>& plan) {
  if (const auto found = contexts.find(plan); found != contexts.end()) return found->second;
  std::erase_if(contexts, [](const auto& entry) { return entry.first.expired(); });
  const auto grow = [&](Tensor& memory, size_t bytes) {
    if (bytes <= memory.byte_size()) return;
    // Kernels are bound to addresses. The old memory goes before the new comes.
    contexts.clear();
    memory = Tensor();
    memory = AllocateBytes(bytes);
  };
  grow(arena, plan->memory.arena_bytes);
  grow(scratch, plan->scratch_bytes);
  const std::shared_ptr<const Plan> borrowed(std::shared_ptr<void>(), plan.get());
  return contexts.try_emplace(plan, borrowed, arena, scratch).first->second;
}

}  // namespace netparity
