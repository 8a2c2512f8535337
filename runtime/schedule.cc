#include "runtime/schedule.h"

#include <algorithm>
#include <memory>

#include "graph/error.h"
#include "kernels/plain/layouts.h"
#include "kernels/plain/recipe.h"

namespace netparity {
namespace {

class Scheduler {
 public:
  Scheduler(const Graph& graph, KernelOptions options)
      : options_(std::move(options)), slots_(graph.value_id_limit()) {
    if (!options_.store) options_.store = std::make_shared<WeightStore>();
    for (const Value input : graph.inputs()) {
      schedule_.inputs.push_back(Define(input, Layout::RowMajor(input.rank())));
    }
    for (const Node& node : graph.nodes()) {
      if (node.is_computed()) WithContext(Describe(node), [&] { AddNode(node); });
    }
    for (const auto& [name, value] : graph.outputs()) {
      const Layout layout = Layout::RowMajor(value.rank());
      schedule_.outputs.push_back(value.is_constant() ? Hold(ValueOf(value), layout)
                                                      : InLayout(value, layout));
    }
  }

  Schedule Take() && {
    // A session keeps many.
    schedule_.steps.shrink_to_fit();
    schedule_.buffers.shrink_to_fit();
    schedule_.constants.shrink_to_fit();
    return std::move(schedule_);
  }

 private:
  Slot NewSlot(const TensorType& type, const Layout& layout) {
    schedule_.buffers.push_back({.bytes = type.byte_size()});
    return {schedule_.buffers.size() - 1, type, layout};
  }

  Slot Define(Value value, const Layout& layout) {
    return slots_[value.id()].emplace_back(NewSlot(value.type(), layout));
  }

  Tensor ValueOf(Value constant) const {
    if (constant.producer().Is<Constant>()) return constant.producer().As<Constant>().value;
    const auto recipe = std::make_shared<const plain::Recipe>(constant);
    const DType dtype = constant.dtype();
    const auto follow = [recipe, dtype](const Tensors& from) {
      return recipe->Follow(from).ConvertedTo(dtype);
    };
    const auto follow_rows = [recipe, dtype](const Tensors& from, int64_t first, int64_t count) {
      return recipe->FollowRows(from, first, count).ConvertedTo(dtype);
    };
    const bool goes_by_rows =
        constant.type().byte_size() >= kLeastReleasableBytes && recipe->GoesByRows();
    return options_.store->Derived(constant.type(), "recipe " + recipe->Text(),
                                   recipe->ingredients(), follow,
                                   goes_by_rows ? follow_rows : WeightStore::DeriveRows());
  }

  Slot Hold(const Tensor& constant, const Layout& layout) {
    const bool is_row_major =
        layout.SameAs(Layout::RowMajor(constant.type().rank()), constant.shape());
    const auto reorder = [&](const Tensor& values) { return ToLayout(values, layout); };
    schedule_.buffers.push_back(
        {.constant = is_row_major ? constant.Loaded()
                                  : options_.store->Packed(constant, format_as(layout), reorder)});
    return {schedule_.buffers.size() - 1, constant.type(), layout};
  }

  // Readers that want the same layout share one reorder.
  Slot InLayout(Value value, const Layout& layout) {
    for (const Slot& slot : slots_[value.id()]) {
      if (slot.layout.SameAs(layout, value.shape())) return {slot.buffer, slot.type, layout};
    }
    const Slot from = slots_[value.id()].at(0);
    const Slot to = Define(value, layout);
    const Backend& holder = FindBackend(value.producer().backend());
    schedule_.steps.push_back({.node = &value.producer(),
                               .is_reorder = true,
                               .kernel = holder.PrepareReorder(value.type(), from.layout, layout),
                               .inputs = {from},
                               .outputs = {to}});
    return to;
  }

  void AddNode(const Node& node) {
    const Values outputs = node.outputs();
    if (std::ranges::all_of(outputs, [](Value y) { return y.type().element_count() == 0; })) {
      for (const Value output : outputs) Define(output, Layout::RowMajor(output.rank()));
    } else if (node.Is<Copy>()) {
      // All backends compute in host memory, so a row-major value crosses as it is.
      const Slot slot = InLayout(node.input(0), Layout::RowMajor(outputs[0].rank()));
      slots_[outputs[0].id()].push_back(slot);
    } else {
      AddStep(node);
    }
  }

  Kernel ChooseKernel(const Backend& backend, const Node& node,
                      std::span<const Operand> operands) const {
    if (options_.override_kernel) {
      if (std::optional<Kernel> other = options_.override_kernel(node)) {
        // A join would leave it out.
        other->sketch.reset();
        return *std::move(other);
      }
    }
    const std::vector<KernelChoice> choices = backend.Choices(node, operands, options_.arithmetic);
    const bool asks = options_.choose && choices.size() > 1;
    return choices.at(asks ? options_.choose(node, operands, choices) : 0).prepare();
  }

  void AddStep(const Node& node) {
    const Backend& backend = FindBackend(node.backend());
    const Support support = backend.Supports(node);
    if (!support) FailUnsupported("cannot run on {}: {}", backend.name(), support.reason());

    std::vector<Operand> operands;
    for (const Value input : node.inputs()) {
      operands.push_back(input.is_constant() ? Operand{Layout::RowMajor(input.rank()),
                                                       ValueOf(input), options_.store}
                                             : Operand{slots_[input.id()].at(0).layout});
    }
    Step step{.node = &node, .kernel = ChooseKernel(backend, node, operands)};
    if (step.kernel.rounds_factors && options_.arithmetic != Arithmetic::kBf16)
      FailInternal("{} rounds to bfloat16 unasked", step.kernel.name);
    for (size_t i = 0; i < operands.size(); ++i) {
      const std::optional<Layout>& layout = step.kernel.input_layouts.at(i);
      const std::optional<Tensor>& constant = operands[i].constant;
      if (constant && i != step.kernel.inspects_itself && !operands[i].IsFinite())
        step.has_non_finite_constant = true;
      std::optional<Slot>& slot = step.inputs.emplace_back();
      if (layout) slot = constant ? Hold(*constant, *layout) : InLayout(node.input(i), *layout);
    }
    for (const Operand& operand : operands) {
      if (!operand.constant) continue;
      // The step has what it needs of the values by now.
      operand.constant->Release();
      schedule_.constants.push_back(*operand.constant);
    }
    for (const Value output : node.outputs()) {
      const Layout& layout = step.kernel.output_layouts.at(output.index());
      step.outputs.push_back(step.kernel.is_view()
                                 ? slots_[output.id()].emplace_back(step.inputs[0].value().buffer,
                                                                    output.type(), layout)
                                 : Define(output, layout));
    }
    schedule_.steps.push_back(std::move(step));
  }

  KernelOptions options_;
  // For each value: as it was produced, then as it was reordered.
  std::vector<std::vector<Slot>> slots_;
  Schedule schedule_;
};

}  // namespace

Schedule BuildSchedule(const Graph& graph, const KernelOptions& options) {
  return Scheduler(graph, options).Take();
}

}  // namespace netparity
