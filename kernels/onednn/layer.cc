#include "kernels/onednn/layer.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "kernels/loops/strided_loop.h"
#include "kernels/onednn/algorithms.h"
#include "kernels/plain/scalar_math.h"

namespace netparity::onednn {
namespace {

constexpr size_t kWeightsInput = 1;
constexpr size_t kBiasInput = 2;

// The primitive takes the first so many post-ops, and plain loops do the rest.
class LayerKernel {
 public:
  LayerKernel(Layer layer, const Node& node, Operands operands)
      : layer_(std::move(layer)),
        types_(node.input_types()),
        result_(node.output().type()),
        steps_(ListSteps()),
        fast_(MakeFast(operands[kWeightsInput].constant.has_value())) {
    if (operands[kWeightsInput].constant)
      packed_ = Pack(operands[kWeightsInput], layer_.weights, fast_.ArgumentDesc(DNNL_ARG_WEIGHTS));
    AddArguments(fast_, CountFusable());
  }

  Kernel Describe() const {
    Kernel kernel{.name = fast_.name(),
                  .input_layouts = {layer_.x_layout, layer_.weights_layout},
                  .output_layouts = {layer_.result_layout},
                  .scratch_bytes = fast_.scratch_bytes(),
                  .may_overwrite = SummedInput(),
                  .rounds_factors = layer_.arithmetic == Arithmetic::kBf16};
    if (packed_) kernel.input_layouts[kWeightsInput].reset();
    if (layer_.has_bias) kernel.input_layouts.emplace_back(Layout::RowMajor(1));
    for (const Step& step : steps_) {
      if (step.input) kernel.input_layouts.emplace_back(OperandLayout(*step.input));
      kernel.keeps_finite = kernel.keeps_finite && step.keeps_finite;
    }
    return kernel;
  }

  std::function<void()> BindFast(const Buffers& buffers) const {
    return Bind(fast_, CountFusable(), buffers, /*repair=*/false);
  }

  // oneDNN's activations lose NaN, so a second primitive stops short of the first one.
  std::function<void()> BindCareful(Buffers buffers) const {
    if (layer_.careful) return BindLoops(std::move(buffers));
    const auto is_unary = [](const Step& step) { return !step.input; };
    const size_t before_activation = std::ranges::find_if(steps_, is_unary) - steps_.begin();
    const size_t fused = std::min(before_activation, CountFusable());
    if (fused == CountFusable()) return Bind(fast_, fused, buffers, /*repair=*/true);
    Primitive primitive(
        DescribeWith(packed_ ? fast_.ArgumentDesc(DNNL_ARG_WEIGHTS) : ChangingWeights(), fused));
    AddArguments(primitive, fused);
    Tensor scratch = AllocateBytes(primitive.scratch_bytes());
    buffers.scratch = scratch.mutable_data();
    return [scratch, run = Bind(primitive, fused, buffers, /*repair=*/true)] { run(); };
  }

 private:
  struct Step {
    PostOps::Step op;
    // The node's input that a binary step reads.
    std::optional<size_t> input;
    bool keeps_finite;
  };

  std::vector<Step> ListSteps() const {
    std::vector<Step> steps;
    steps.reserve(layer_.post_ops.steps.size());
    size_t next_input = types_.size() - layer_.post_ops.operand_count();
    for (const PostOps::Step& op : layer_.post_ops.steps) {
      steps.push_back(
          {op, std::holds_alternative<Binary>(op) ? std::optional(next_input++) : std::nullopt,
           std::visit([](const auto& typed) { return plain::KeepsFinite(typed); }, op)});
    }
    return steps;
  }

  // oneDNN's fast kernels take only some broadcasts, and would lose a NaN made on the way.
  size_t CountFusable() const {
    const auto fusable = [&](const Step& step) -> bool {
      if (!step.input) return step.keeps_finite && ToEltwise(std::get<Unary>(step.op));
      return step.keeps_finite && ToAlgorithm(std::get<Binary>(step.op)) &&
             types_[*step.input] == result_;
    };
    constexpr size_t kMostPostOps = 32;
    return std::min<size_t>(std::ranges::find_if_not(steps_, fusable) - steps_.begin(),
                            kMostPostOps);
  }

  // A leading addition becomes oneDNN's sum, which adds what the result's memory already holds.
  std::optional<size_t> SummedInput() const {
    const bool is_sum =
        CountFusable() > 0 && steps_[0].op == PostOps::Step(Binary{BinaryKind::kAdd});
    return is_sum ? steps_[0].input : std::nullopt;
  }

  Layout OperandLayout(size_t input) const {
    return layer_.result_layout.Trailing(types_[input].rank());
  }

  Desc AsFactor(const Desc& values) const {
    if (layer_.arithmetic == Arithmetic::kF32) return values;
    return {values.get_dims(), dnnl::memory::data_type::bf16, values.get_strides()};
  }

  Desc AnyWeights() const {
    return DescribeAny(layer_.weights.get_dims(), AsFactor(layer_.x).get_data_type());
  }

  Desc ChangingWeights() const { return layer_.repacks_weights ? AnyWeights() : layer_.weights; }

  Primitive MakeFast(bool packs) const {
    const dnnl::primitive_desc own =
        DescribeWith(packs ? AnyWeights() : ChangingWeights(), CountFusable());
    if (!packs || !layer_.common_weights) return Primitive(own);
    const Desc common = layer_.common_weights(AnyWeights());
    if (common == own.weights_desc()) return Primitive(own);
    const dnnl::primitive_desc shared = DescribeWith(common, CountFusable());
    return Primitive(SpeedOf(shared.impl_info_str()) == SpeedOf(own.impl_info_str()) ? shared
                                                                                     : own);
  }

  dnnl::primitive_desc DescribeWith(const Desc& weights, size_t fused) const {
    dnnl::post_ops post_ops;
    for (size_t i = 0; i < fused; ++i) {
      if (const auto* unary = std::get_if<Unary>(&steps_[i].op)) {
        const Eltwise eltwise = ToEltwise(*unary).value();
        post_ops.append_eltwise(eltwise.algorithm, eltwise.alpha, eltwise.beta);
      } else if (steps_[i].input == SummedInput()) {
        post_ops.append_sum();
      } else {
        post_ops.append_binary(ToAlgorithm(std::get<Binary>(steps_[i].op)).value(), layer_.result);
      }
    }
    dnnl::primitive_attr attributes = Attributes();
    attributes.set_post_ops(post_ops);
    return layer_.describe(AsFactor(layer_.x), weights, attributes);
  }

  void AddArguments(Primitive& primitive, size_t fused) const {
    if (layer_.arithmetic == Arithmetic::kBf16) {
      primitive.ReorderedInput(DNNL_ARG_SRC, 0, layer_.x);
    } else {
      primitive.Input(DNNL_ARG_SRC, 0);
    }
    primitive.Output(DNNL_ARG_DST, 0);
    if (packed_) {
      primitive.Held(DNNL_ARG_WEIGHTS, *packed_);
    } else {
      primitive.ReorderedInput(DNNL_ARG_WEIGHTS, kWeightsInput, layer_.weights);
    }
    if (layer_.has_bias) primitive.Input(DNNL_ARG_BIAS, kBiasInput);
    for (size_t i = 0; i < fused; ++i) {
      const std::optional<size_t> input = steps_[i].input;
      if (!input || input == SummedInput()) continue;
      primitive.Input(DNNL_ARG_ATTR_MULTIPLE_POST_OP(static_cast<int>(i)) | DNNL_ARG_SRC_1, *input);
    }
  }

  std::function<void()> Bind(const Primitive& primitive, size_t fused, const Buffers& buffers,
                             bool repair) const {
    const std::optional<size_t> summed = SummedInput();
    const void* addend = summed ? buffers.inputs[*summed] : buffers.outputs[0];
    return [this, run = primitive.Bind(buffers), fused, buffers, repair, addend] {
      if (addend != buffers.outputs[0])
        std::memcpy(buffers.outputs[0], addend, result_.byte_size());
      run();
      if (repair && layer_.repair) layer_.repair(buffers);
      for (const Step& step : std::span(steps_).subspan(fused)) RunInLoop(step, buffers);
    };
  }

  // The result's own memory may still hold an addend, so the work is done beside it.
  std::function<void()> BindLoops(Buffers buffers) const {
    Tensor beside(result_);
    void* result = std::exchange(buffers.outputs[0], beside.mutable_data());
    return [this, buffers, beside, result] {
      layer_.careful(buffers);
      for (const Step& step : steps_) RunInLoop(step, buffers);
      std::memcpy(result, beside.data(), beside.byte_size());
    };
  }

  void RunInLoop(const Step& step, const Buffers& buffers) const {
    float* result = FloatOutput(buffers);
    if (!step.input) {
      ParallelFor(result_.element_count(), 4, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i)
          result[i] = plain::Apply(std::get<Unary>(step.op), result[i]);
      });
      return;
    }
    const float* operand = FloatInput(buffers, *step.input);
    const Binary op = std::get<Binary>(step.op);
    const StridedLoop loop(
        result_.shape, layer_.result_layout,
        {layer_.result_layout.Strides(result_.shape),
         BroadcastStrides(types_[*step.input].shape, OperandLayout(*step.input), result_.rank())});
    loop.ForEachElement([&](const StridedLoop::Offsets& at) {
      result[at[0]] = plain::Apply(op, result[at[0]], operand[at[1]]);
    });
  }

  Layer layer_;
  Types types_;
  TensorType result_;
  std::vector<Step> steps_;
  std::optional<Tensor> packed_;  // None unless the weights are constant.
  Primitive fast_;
};

}  // namespace

Kernel PrepareLayer(Layer layer, const Node& node, Operands operands) {
  const auto shared = std::make_shared<const LayerKernel>(std::move(layer), node, operands);
  Kernel kernel = shared->Describe();
  kernel.bind = [shared](const Buffers& buffers) -> BoundKernel {
    return [shared, buffers, fast = shared->BindFast(buffers),
            careful = std::function<void()>()](Data data) mutable {
      if (data == Data::kFinite) {
        fast();
        return;
      }
      // Most nets never get here, and should not pay for a second primitive.
      if (!careful) careful = shared->BindCareful(buffers);
      careful();
    };
  };
  return kernel;
}

}  // namespace netparity::onednn
