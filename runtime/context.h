#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime/plan.h"

namespace netparity {

// The memory in which a plan runs. Each calling thread needs its own.
class Context {
 public:
  // Called in place of each step that does any work. It must call `run` once.
  using Observer = std::function<void(const Step& step, const std::function<void()>& run)>;

  explicit Context(std::shared_ptr<const Plan> plan);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  // The inputs are only read. The outputs are the caller's to keep.
  NamedTensors Run(const NamedTensors& inputs);

  // Makes no tensor. Inputs and outputs are in the graph's order, and the outputs last until the
  // next run.
  const Tensors& RunInPlace(const Tensors& inputs, const Observer& observer = nullptr);

  // For an observer: the memory of a slot, in the slot's layout.
  Tensor Memory(const Slot& slot) { return Tensor::Borrowing(slot.type, Address(slot)); }

  const Plan& plan() const { return *plan_; }

 private:
  void* Address(const Slot& slot);
  void RunStep(size_t index);
  void Inspect(const Slot& slot);

  std::shared_ptr<const Plan> plan_;
  Tensor arena_;
  Tensor scratch_;
  std::vector<BoundKernel> kernels_;
  Tensors outputs_;
  // For each buffer, in this run. Inputs are scanned, and after them only what might not be finite,
  // so kernels take their careful paths just where they must.
  std::vector<Data> data_;
};

}  // namespace netparity
