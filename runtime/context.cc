#include "runtime/context.h"

#include <algorithm>
#include <utility>

#include "graph/error.h"
#include "runtime/copy_input.h"
#include "runtime/threads.h"

namespace netparity {

Context::Context(const std::shared_ptr<const Plan>& plan)
    : Context(plan, AllocateBytes(plan->memory.arena_bytes), AllocateBytes(plan->scratch_bytes)) {}

Context::Context(std::shared_ptr<const Plan> plan, Tensor arena, Tensor scratch)
    : plan_(std::move(plan)),
      arena_(std::move(arena)),
      scratch_(std::move(scratch)),
      data_(plan_->schedule.buffers.size(), Data::kFinite),
      is_read_(data_.size()) {
  OnThreads(plan_->threads, [&] {
    const Schedule& schedule = plan_->schedule;
    std::vector<bool> is_joined(schedule.steps.size() + schedule.joins.size());
    for (const Join& join : schedule.joins)
      std::fill(is_joined.begin() + join.first, is_joined.begin() + join.end, true);
    for (size_t index = 0; index < is_joined.size(); ++index) {
      const Step& step = StepAt(index);
      bool can_bind = !step.kernel.is_view() && !is_joined[index];
      for (const auto& input : step.inputs) {
        if (!input || step.kernel.is_view()) continue;
        is_read_[input->buffer] = true;
        if (!plan_->schedule.buffers[input->buffer].is_lent) continue;
        loans_[input->buffer].readers.push_back(kernels_.size());
        can_bind = false;
      }
      kernels_.push_back(can_bind ? Bind(step) : nullptr);
    }
  });
  for (const Slot& output : plan_->schedule.outputs) {
    outputs_.push_back(Tensor::Borrowing(output.type, Address(output)));
  }
}

NamedTensors Context::Run(const NamedTensors& inputs, const Observer& observer) {
  const Tensors& results = RunInPlace(BindInputs(plan_->graph, inputs), observer);
  NamedTensors outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    outputs.emplace(plan_->graph.outputs()[i].name, results[i].Clone());
  }
  return outputs;
}

const Tensors& Context::RunInPlace(const Tensors& inputs, const Observer& observer) {
  FeedAll(inputs);
  RunSteps(0, plan_->schedule.steps.size(), observer);
  return outputs_;
}

const Tensors& Context::RunJoined(const Tensors& inputs, const Observer& observer) {
  FeedAll(inputs);
  RunSteps(0, plan_->schedule.steps.size(), observer, /*joins=*/true);
  return outputs_;
}

void Context::FeedAll(const Tensors& inputs) {
  Require(inputs.size() == plan_->schedule.inputs.size(), "the graph takes {} inputs, got {}",
          plan_->schedule.inputs.size(), inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) Feed(i, inputs[i]);
}

void Context::Feed(size_t input, const Tensor& value) {
  const Slot& slot = plan_->schedule.inputs.at(input);
  Require(value.type() == slot.type, "the input {} must be {}, got {}",
          plan_->graph.inputs()[input].name(), slot.type, value.type());
  const Buffer& buffer = plan_->schedule.buffers[slot.buffer];
  if (buffer.is_lent) Borrow(slot, value);
  const bool finite =
      buffer.is_lent ? buffer.is_finite || !is_read_[slot.buffer] || Scan(value, plan_->threads)
                     : CopyAndScan(value, Address(slot), plan_->threads);
  data_[slot.buffer] = finite ? Data::kFinite : Data::kMayHoldNanOrInfinity;
}

BoundKernel Context::Bind(const Step& step) {
  Buffers buffers{.scratch = scratch_.mutable_data()};
  for (const auto& input : step.inputs) buffers.inputs.push_back(input ? Address(*input) : nullptr);
  for (const Slot& output : step.outputs) buffers.outputs.push_back(Address(output));
  return step.kernel.bind(buffers);
}

void Context::Borrow(const Slot& slot, const Tensor& value) {
  Loan& loan = loans_[slot.buffer];
  if (std::exchange(loan.address, value.data()) == value.data()) return;
  for (const size_t reader : loan.readers) kernels_[reader] = nullptr;
  const Schedule& schedule = plan_->schedule;
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (schedule.outputs[i].buffer == slot.buffer)
      outputs_[i] = Tensor::Borrowing(schedule.outputs[i].type, Address(slot));
  }
}

const Step& Context::StepAt(size_t index) const {
  const Schedule& schedule = plan_->schedule;
  const size_t count = schedule.steps.size();
  return index < count ? schedule.steps[index] : schedule.joins[index - count].whole;
}

void Context::RunSteps(size_t begin, size_t end, const Observer& observer, bool joins) {
  const Schedule& schedule = plan_->schedule;
  OnThreads(plan_->threads, [&] {
    auto join = joins || !observer ? schedule.joins.begin() : schedule.joins.end();
    for (size_t next = begin; next < end;) {
      size_t index = next++;
      if (join != schedule.joins.end() && join->first == index) {
        if (HasFiniteInputs(join->whole)) {
          index = schedule.steps.size() + (join - schedule.joins.begin());
          next = join->end;
        }
        ++join;
      }
      const Step& step = StepAt(index);
      if (step.kernel.is_view()) continue;
      if (!kernels_[index]) kernels_[index] = Bind(step);
      if (observer) {
        observer(step, [&] { RunStep(index); });
      } else {
        RunStep(index);
      }
    }
  });
}

void* Context::Address(const Slot& slot) {
  // No step writes to a borrowed input.
  if (plan_->schedule.buffers[slot.buffer].is_lent)
    return const_cast<void*>(loans_[slot.buffer].address);
  // A copy of a tensor shares its memory.
  std::optional<Tensor> constant = plan_->schedule.buffers[slot.buffer].constant;
  if (constant) return constant->mutable_data();
  if (plan_->schedule.buffers[slot.buffer].is_inner) {
    if (!inner_) inner_ = AllocateBytes(plan_->inner_memory.arena_bytes);
    return static_cast<std::byte*>(inner_->mutable_data()) +
           plan_->inner_memory.offsets[slot.buffer];
  }
  return static_cast<std::byte*>(arena_.mutable_data()) + plan_->memory.offsets[slot.buffer];
}

bool Context::HasFiniteInputs(const Step& step) const {
  bool finite = !step.has_non_finite_constant;
  for (size_t i = 0; finite && i < step.inputs.size(); ++i) {
    const std::optional<Slot>& input = step.inputs[i];
    finite = !input || data_[input->buffer] == Data::kFinite || i == step.kernel.inspects_itself;
  }
  return finite;
}

void Context::RunStep(size_t index) {
  const Step& step = StepAt(index);
  const bool finite = HasFiniteInputs(step);
  RestoreThreads(plan_->threads);
  try {
    kernels_[index](finite ? Data::kFinite : Data::kMayHoldNanOrInfinity);
  } catch (...) {
    RethrowWithContext(Describe(*step.node));
  }
  for (const Slot& output : step.outputs) {
    data_[output.buffer] = Data::kFinite;
    if (is_read_[output.buffer] && (!finite || !step.kernel.keeps_finite)) Inspect(output);
  }
}

void Context::Inspect(const Slot& slot) {
  const bool finite = AllFinite(Address(slot), slot.type.dtype, slot.type.element_count());
  data_[slot.buffer] = finite ? Data::kFinite : Data::kMayHoldNanOrInfinity;
}

}  // namespace netparity
