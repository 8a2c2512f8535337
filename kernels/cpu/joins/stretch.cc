#include "kernels/cpu/joins/stretch.h"

#include <algorithm>
#include <utility>

namespace netparity::cpu {
namespace {

int64_t ReadCount(const Step& step, size_t buffer) {
  return std::ranges::count_if(
      step.inputs, [&](const std::optional<Slot>& slot) { return slot && slot->buffer == buffer; });
}

}  // namespace

size_t Stretch::NextIndex() const {
  size_t index = end_;
  while (index < steps_.size() && steps_[index].kernel.is_view()) ++index;
  return index;
}

const Step* Stretch::Next() const {
  const size_t index = NextIndex();
  return index < steps_.size() && SketchOf(steps_[index]) != nullptr ? &steps_[index] : nullptr;
}

void Stretch::TakeNext() {
  end_ = NextIndex() + 1;
  taken_.push_back(&steps_[end_ - 1]);
}

bool Stretch::Writes(size_t buffer) const {
  return std::ranges::any_of(taken_,
                             [&](const Step* step) { return step->outputs[0].buffer == buffer; });
}

bool Stretch::FeedsOnly(size_t input) const {
  const size_t buffer = taken_.back()->outputs[0].buffer;
  const Step& next = steps_[NextIndex()];
  return last_reads_[buffer] == NextIndex() && next.inputs[input]->buffer == buffer &&
         ReadCount(next, buffer) == 1;
}

std::vector<Slot> Stretch::Inputs() const {
  std::vector<Slot> inputs;
  for (const Step* step : taken_) {
    for (const std::optional<Slot>& slot : step->inputs) {
      if (slot && !Writes(slot->buffer) && IndexOf(inputs, slot->buffer) == inputs.size())
        inputs.push_back(*slot);
    }
  }
  return inputs;
}

std::vector<Slot> Stretch::Outputs() const {
  std::vector<Slot> outputs;
  for (const Step* step : taken_) {
    if (step == taken_.back() || last_reads_[step->outputs[0].buffer] >= end_)
      outputs.push_back(step->outputs[0]);
  }
  return outputs;
}

Join Stretch::ToJoin(size_t scratch_bytes, std::function<BoundKernel(const Buffers&)> bind) const {
  Step whole = {.node = taken_.back()->node,
                .kernel = {.scratch_bytes = scratch_bytes, .bind = std::move(bind)},
                .outputs = Outputs()};
  for (const Step* step : taken_)
    whole.kernel.name += (step == taken_.front() ? "" : "+") + step->kernel.name;
  for (const Slot& input : Inputs()) {
    whole.inputs.emplace_back(input);
    whole.kernel.input_layouts.emplace_back(input.layout);
  }
  for (const Slot& output : whole.outputs) whole.kernel.output_layouts.push_back(output.layout);
  return {first_, end_, std::move(whole)};
}

void Stretch::AllowOverwrite(const Step& reader, Join& join) const {
  if (!reader.kernel.may_overwrite) return;
  const size_t buffer = reader.inputs[*reader.kernel.may_overwrite]->buffer;
  int64_t reads = 0;
  for (const Step* step : taken_) reads += ReadCount(*step, buffer);
  if (reads == 1 && !Writes(buffer)) join.whole.kernel.may_overwrite = IndexOf(Inputs(), buffer);
}

size_t IndexOf(std::span<const Slot> slots, size_t buffer) {
  return std::ranges::find(slots, buffer, &Slot::buffer) - slots.begin();
}

Buffers BuffersOf(const Step& step, std::span<const Slot> inputs, const Buffers& whole) {
  Buffers buffers = {.outputs = whole.outputs, .scratch = whole.scratch};
  for (const std::optional<Slot>& slot : step.inputs) {
    const size_t index = slot ? IndexOf(inputs, slot->buffer) : inputs.size();
    buffers.inputs.push_back(index < inputs.size() ? whole.inputs[index] : nullptr);
  }
  return buffers;
}

}  // namespace netparity::cpu
