#include "check/questions/joins.h"

#include <algorithm>
#include <span>

#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "kernels/plain/layouts.h"
#include "runtime/run_alone.h"

namespace netparity {
namespace {

class JoinWatcher {
 public:
  explicit JoinWatcher(Context& context)
      : context_(&context),
        steps_(context.plan().schedule.steps),
        left_(context.plan().schedule.joins) {}

  void Observe(const Step& step, const std::function<void()>& run) {
    const size_t index = &step - steps_.data();
    if (!left_.empty() && index == left_[0].first) RunWhole(left_[0].whole);
    run();
    if (left_.empty() || index + 1 != left_[0].end) return;
    Compare(left_[0]);
    left_ = left_.subspan(1);
  }

  const std::optional<Blame>& blame() const { return blame_; }

 private:
  Tensor ValueIn(const Slot& slot) const { return FromLayout(context_->Memory(slot), slot.layout); }

  void RunWhole(const Step& whole) {
    Tensors operands;
    for (const std::optional<Slot>& input : whole.inputs)
      operands.push_back(ValueIn(input.value()));
    const auto is_finite = [](const Tensor& operand) { return AllFinite(operand); };
    got_ = std::ranges::all_of(operands, is_finite) ? RunAlone(context_->plan(), whole, operands)
                                                    : Tensors();
  }

  void Compare(const Join& join) {
    for (size_t i = 0; i < got_.size() && !blame_; ++i) {
      const Comparison comparison = CompareWithin(got_[i], ValueIn(join.whole.outputs[i]), 0);
      if (comparison.agrees()) continue;
      Nodes nodes;
      for (size_t index = join.first; index < join.end; ++index)
        nodes.push_back(steps_[index].node);
      blame_ = {Culprit::kKernel,
                join.whole.kernel.name,
                {SourcesOf(nodes), join.whole.node->name(), comparison},
                "these steps give other values when they are joined"};
    }
  }

  Context* context_;
  std::span<const Step> steps_;
  std::span<const Join> left_;
  Tensors got_;
  std::optional<Blame> blame_;
};

}  // namespace

std::optional<Blame> CompareJoins(Context& context, const NamedTensors& inputs) {
  if (context.plan().schedule.joins.empty()) return std::nullopt;
  JoinWatcher watcher(context);
  const NamedTensors apart = context.Run(inputs, std::bind_front(&JoinWatcher::Observe, &watcher));
  if (watcher.blame()) return watcher.blame();
  const NamedTensors joined = context.Run(inputs);
  for (const auto& [name, value] : context.plan().graph.outputs()) {
    const Comparison comparison = CompareWithin(joined.at(name), apart.at(name), 0);
    if (comparison.agrees()) continue;
    return Blame{.culprit = Culprit::kExecutor,
                 .site = {value.producer().sources(), name, comparison},
                 .detail = fmt::format("{} changes when steps are joined", name)};
  }
  return std::nullopt;
}

}  // namespace netparity
