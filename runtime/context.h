#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "runtime/plan.h"

namespace netparity {

// The memory in which a plan runs. Each calling thread needs its own.
class Context {
 public:
  // Called in place of each step that does any work. It must call `run` once. The steps of a join
  // then run apart.
  using Observer = std::function<void(const Step& step, const std::function<void()>& run)>;

  explicit Context(const std::shared_ptr<const Plan>& plan);
  // In memory that is at least as large as the plan asks for. Contexts that never run at once may
  // share it.
  Context(std::shared_ptr<const Plan> plan, Tensor arena, Tensor scratch);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  // The inputs are only read. The outputs are the caller's to keep.
  NamedTensors Run(const NamedTensors& inputs, const Observer& observer = nullptr);

  // Makes no tensor. Inputs and outputs are in the graph's order, and the outputs last until the
  // next run.
  const Tensors& RunInPlace(const Tensors& inputs, const Observer& observer = nullptr);

  // The same, but the observer gets each join whole.
  const Tensors& RunJoined(const Tensors& inputs, const Observer& observer);

  // The parts of a run, for a plan with late inputs or one that keeps its inputs. `input` counts in
  // the graph's order. A value that the plan borrows must outlast the run.
  void Feed(size_t input, const Tensor& value);
  void RunEarly(const Observer& observer = nullptr) {
    RunSteps(0, plan_->first_late_step, observer);
  }
  void RunLate(const Observer& observer = nullptr) {
    RunSteps(plan_->first_late_step, plan_->schedule.steps.size(), observer);
  }
  const Tensors& outputs() const { return outputs_; }

  // For an observer: the memory of a slot, in the slot's layout.
  Tensor Memory(const Slot& slot) { return Tensor::Borrowing(slot.type, Address(slot)); }

  const Plan& plan() const { return *plan_; }

 private:
  void* Address(const Slot& slot);
  BoundKernel Bind(const Step& step);
  void Borrow(const Slot& slot, const Tensor& value);
  void RunSteps(size_t begin, size_t end, const Observer& observer, bool joins = false);
  // These count the schedule's steps, and then its joins.
  const Step& StepAt(size_t index) const;
  void RunStep(size_t index);
  bool HasFiniteInputs(const Step& step) const;
  void FeedAll(const Tensors& inputs);
  void Inspect(const Slot& slot);

  std::shared_ptr<const Plan> plan_;
  Tensor arena_;
  Tensor scratch_;
  // Of the buffers inside joins, from when it is first needed.
  std::optional<Tensor> inner_;
  // Null for a view, and for a step that is still to be bound.
  std::vector<BoundKernel> kernels_;
  struct Loan {
    const void* address = nullptr;
    // The steps that are bound to it.
    std::vector<size_t> readers;
  };
  // Of the borrowed inputs, by buffer.
  std::map<size_t, Loan> loans_;
  Tensors outputs_;
  // For each buffer, in this run. Inputs are scanned, and after them only what might not be finite,
  // so kernels take their careful paths just where they must.
  std::vector<Data> data_;
  // By any step. The others need no scan.
  std::vector<bool> is_read_;
};

}  // namespace netparity
