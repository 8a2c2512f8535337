#include "runtime/run_alone.h"

#include <algorithm>
#include <cstring>

#include "graph/analysis/cost.h"
#include "kernels/plain/layouts.h"
#include "runtime/threads.h"

namespace netparity {
namespace {

// All ones is NaN, which shows what a kernel reads or leaves without having written it.
Tensor Poisoned(Tensor memory) {
  std::memset(memory.mutable_data(), 0xFF, memory.byte_size());
  return memory;
}

}  // namespace

Tensors RunAlone(const Plan& plan, const Step& step, const Tensors& operands) {
  const bool computes = !IsDataMovement(step.node->op());
  Tensors inputs(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    // A copy is aligned, and the kernel's to spoil.
    const std::optional<Slot>& slot = step.inputs[i];
    if (!slot) continue;
    const std::optional<Tensor>& own = plan.schedule.buffers[slot->buffer].constant;
    inputs[i] = (own && computes ? *own : ToLayout(operands[i], slot->layout)).Clone();
  }
  Tensors outputs;
  if (step.kernel.is_view()) {
    outputs.push_back(inputs[0].Reshaped(step.outputs[0].type.shape));
  } else {
    Tensor scratch = Poisoned(AllocateBytes(step.kernel.scratch_bytes));
    Buffers buffers{.scratch = scratch.mutable_data()};
    for (size_t i = 0; i < inputs.size(); ++i)
      buffers.inputs.push_back(step.inputs[i] ? inputs[i].data() : nullptr);
    for (const Slot& slot : step.outputs)
      buffers.outputs.push_back(outputs.emplace_back(Poisoned(Tensor(slot.type))).mutable_data());
    bool finite = true;
    for (size_t i = 0; i < operands.size(); ++i)
      finite = finite && (i == step.kernel.inspects_itself || AllFinite(operands[i]));
    OnThreads(plan.threads, [&] {
      step.kernel.bind(buffers)(finite ? Data::kFinite : Data::kMayHoldNanOrInfinity);
    });
  }
  for (size_t i = 0; i < outputs.size(); ++i)
    outputs[i] = FromLayout(outputs[i], step.outputs[i].layout);
  return outputs;
}

}  // namespace netparity
