#include "check/questions/executor.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "check/questions/joins.h"
#include "check/questions/kernels.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"
#include "kernels/plain/layouts.h"
#include "runtime/run_alone.h"

namespace netparity {
namespace {

size_t Fingerprint(const Tensor& memory) {
  return std::hash<std::string_view>()(
      {static_cast<const char*>(memory.data()), memory.byte_size()});
}

bool Overlap(const Tensor& a, const Tensor& b) {
  const auto start = [](const Tensor& tensor) {
    return reinterpret_cast<uintptr_t>(tensor.data());
  };
  return start(a) < start(b) + b.byte_size() && start(b) < start(a) + a.byte_size();
}

class Watcher {
 public:
  Watcher(Context& context, const Tensors& inputs) : context_(&context) {
    const Plan& plan = context.plan();
    for (size_t i = 0; i < inputs.size(); ++i) {
      writes_.emplace(plan.schedule.inputs[i].buffer,
                      Write{&plan.graph.inputs()[i].producer(), Fingerprint(inputs[i])});
    }
  }

  void Observe(const Step& step, const std::function<void()>& run) {
    for (const std::optional<Slot>& input : step.inputs) {
      if (input) ExpectIntact(*input);
    }
    const Tensors operands = blame_ ? Tensors() : OperandsOf(step);
    run();
    if (blame_) return;
    done_.push_back(&step);
    Tensors got;
    for (const Slot& output : step.outputs) {
      writes_.insert_or_assign(output.buffer,
                               Write{step.node, Fingerprint(context_->Memory(output))});
      got.push_back(ValueIn(output));
    }
    const SiteResult here = JudgeStep(step, operands, got);
    if (here.comparison.agrees()) return;
    if (JudgeStep(step, operands, RunAlone(context_->plan(), step, operands)).comparison.agrees()) {
      blame_ = {
          Culprit::kExecutor, "", here,
          fmt::format("{} is right alone, but not in the memory planned for it", step.kernel.name)};
    } else {
      blame_ = {Culprit::kKernel, step.kernel.name, here};
    }
  }

  std::optional<Blame> Finish() && {
    for (const Slot& output : context_->plan().schedule.outputs) ExpectIntact(output);
    return std::move(blame_);
  }

 private:
  struct Write {
    const Node* writer;
    size_t fingerprint;
  };

  Tensor ValueIn(const Slot& slot) const {
    return FromLayout(context_->Memory(slot), slot.layout).Clone();
  }

  Tensors OperandsOf(const Step& step) const {
    Tensors operands;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      operands.push_back(step.inputs[i] ? ValueIn(*step.inputs[i])
                                        : EvaluateConstant(step.node->input(i)));
    }
    return operands;
  }

  void ExpectIntact(const Slot& slot) {
    const auto write = writes_.find(slot.buffer);
    const Tensor memory = context_->Memory(slot);
    if (blame_ || write == writes_.end() || write->second.fingerprint == Fingerprint(memory))
      return;
    const Node& victim = *write->second.writer;
    const auto overwrites = [&](const Step* step) {
      return std::ranges::any_of(step->outputs, [&](const Slot& output) {
        return output.buffer != slot.buffer && Overlap(context_->Memory(output), memory);
      });
    };
    const auto last = std::ranges::find_if(done_.rbegin(), done_.rend(), overwrites);
    blame_ = {
        .culprit = Culprit::kExecutor,
        .site = {last == done_.rend() ? victim.sources() : SourcesOf({&victim, (*last)->node}),
                 victim.name()},
        .detail = fmt::format("{} was overwritten{} before its last use", victim.name(),
                              last == done_.rend() ? "" : " by " + Describe(*(*last)->node))};
  }

  Context* context_;
  // By buffer.
  std::unordered_map<size_t, Write> writes_;
  std::vector<const Step*> done_;
  std::optional<Blame> blame_;
};

}  // namespace

std::optional<Blame> WatchRun(Context& context, const NamedTensors& inputs) {
  const Tensors bound = BindInputs(context.plan().graph, inputs);
  Watcher watcher(context, bound);
  context.RunInPlace(bound, std::bind_front(&Watcher::Observe, &watcher));
  const std::optional<Blame> blame = std::move(watcher).Finish();
  return blame ? blame : CompareJoins(context, inputs);
}

}  // namespace netparity
