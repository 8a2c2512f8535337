#include "formats/caffe2/export.h"

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "formats/caffe2/devices.h"
#include "formats/caffe2/emitter.h"
#include "graph/error.h"
#include "graph/spell_out.h"
#include "kernels/plain/evaluate.h"
#include "kernels/plain/recipe.h"

namespace netparity::caffe2 {
namespace {

// Caffe2's number for the post-ops. 0 if it has none for them.
int64_t FusionType(const Node& conv) {
  const Unary relu = {UnaryKind::kRelu};
  const Binary sum = {BinaryKind::kAdd};
  const PostOps& post_ops = conv.As<Conv>().post_ops;
  if (post_ops == PostOps{{relu}}) return 1;
  if (conv.inputs().back().type() != conv.output().type()) return 0;
  if (post_ops == PostOps{{sum}}) return 2;
  return post_ops == PostOps{{sum, relu}} ? 3 : 0;
}

std::vector<NamedArgument> WindowArguments(const Ints& kernel, const Window& window) {
  Ints pads = window.pads_begin;
  pads.insert(pads.end(), window.pads_end.begin(), window.pads_end.end());
  return {{"order", "NCHW"},
          {"kernels", kernel},
          {"strides", window.strides},
          {"dilations", window.dilations},
          {"pads", pads}};
}

std::vector<NamedArgument> GradientArguments(const Ints& kernel, const Window& window,
                                             int64_t groups) {
  std::vector<NamedArgument> arguments = WindowArguments(kernel, window);
  arguments.push_back({"group", groups});
  arguments.push_back({"no_bias", 1});
  return arguments;
}

// Spells one node.
class Speller {
 public:
  Speller(Emitter& out, const Node& node) : out_(&out), node_(&node) {}

  void Spell() const {
    std::visit(
        [this](const auto& op) {
          if constexpr (requires { (*this)(op); }) {
            (*this)(op);
          } else {
            Refuse();
          }
        },
        node_->op());
  }

  void operator()(const Identity& /*op*/) const { Simple("Copy"); }
  void operator()(const Transpose& op) const { Simple("Transpose", {{"axes", op.order}}); }
  void operator()(const Concat& op) const {
    out_->Add("Concat", Inputs(), {Result(), Part("split")}, {{"axis", op.axis}});
  }
  void operator()(const BatchNorm& op) const {
    Simple("SpatialBN", {{"is_test", 1}, {"epsilon", op.epsilon}, {"order", "NCHW"}});
  }

  void operator()(const Unary& op) const {
    static const std::map<UnaryKind, const char*> kTypes = {{UnaryKind::kRelu, "Relu"},
                                                            {UnaryKind::kSigmoid, "Sigmoid"},
                                                            {UnaryKind::kTanh, "Tanh"},
                                                            {UnaryKind::kSqrt, "Sqrt"}};
    if (op.kind == UnaryKind::kLeakyRelu) {
      Simple("LeakyRelu", {{"alpha", op.alpha}});
      return;
    }
    if (!kTypes.contains(op.kind)) Refuse();
    Simple(kTypes.at(op.kind));
  }

  void operator()(const Binary& op) const {
    static const std::map<BinaryKind, const char*> kTypes = {{BinaryKind::kAdd, "Add"},
                                                             {BinaryKind::kSub, "Sub"},
                                                             {BinaryKind::kMul, "Mul"},
                                                             {BinaryKind::kDiv, "Div"}};
    if (op.kind == BinaryKind::kGate && node_->input(0).type() == node_->input(1).type()) {
      out_->Add("ReluGradient", {Inputs()[1], Inputs()[0]}, {Result()});
      return;
    }
    if (!kTypes.contains(op.kind)) Refuse();
    Simple(kTypes.at(op.kind));
  }

  void operator()(const Conv& op) const {
    std::vector<NamedArgument> arguments =
        WindowArguments(SpatialExtents(node_->input(1).shape()), op.window);
    arguments.push_back({"group", op.groups});
    const int64_t fusion = FusionType(*node_);
    if (node_->backend() == "nnpack") {
      arguments.push_back({"convolution_transform_strategy", "PRECOMPUTE"});
      if (fusion == 1) arguments.push_back({"activation", "Relu"});
      Simple("Conv", arguments).set_engine(kNnpackEngine);
      return;
    }
    if (fusion > 0) arguments.push_back({"fusion_type", fusion});
    Names inputs = Inputs();
    if (fusion > 1) {
      // It adds in place, so an addend that anyone else needs is copied first.
      const Value addend = node_->inputs().back();
      if (addend.use_count() > 1 || !addend.producer().is_computed())
        inputs.back() = out_->Add("Copy", {inputs.back()}, {Part("sum")}).output(0);
      out_->SetBlob(node_->output(), inputs.back());
    }
    out_->Add(fusion > 0 ? "ConvFusion" : "Conv", inputs, {Result()}, arguments);
  }

  void operator()(const Pool& op) const {
    Simple(op.kind == PoolKind::kMax ? "MaxPool" : "AveragePool", PoolArguments(op));
  }

  void operator()(const PoolGradient& op) const {
    const bool is_max = op.pool.kind == PoolKind::kMax;
    if (is_max && !op.all_ties) Refuse();
    const std::string y = out_->Add(is_max ? "MaxPool" : "AveragePool", {Inputs()[0]},
                                    {Part("pool")}, PoolArguments(op.pool))
                              .output(0);
    out_->Add(is_max ? "MaxPoolGradient" : "AveragePoolGradient", {Inputs()[0], y, Inputs()[1]},
              {Result()}, PoolArguments(op.pool));
  }

  // ConvGradient gives both gradients. For each, it takes only the shape of the one operand that it
  // lacks.
  void operator()(const ConvWeightGradient& op) const {
    out_->Add("ConvGradient", {Inputs()[0], Zeros(node_->output().type()), Inputs()[1]}, {Result()},
              GradientArguments(op.kernel, op.window, op.groups));
  }

  void operator()(const ConvTranspose& op) const {
    if (op.has_bias || !std::ranges::equal(op.extension, op.window.strides, std::less())) Refuse();
    out_->Add("ConvGradient", {Zeros(node_->output().type()), Inputs()[1], Inputs()[0]},
              {Part("unused"), Result()},
              GradientArguments(SpatialExtents(node_->input(1).shape()), op.window, op.groups));
  }

  void operator()(const BatchNormGradient& op) const {
    const Names in = Inputs();
    const TensorType scalar = {node_->output().dtype(), {}};
    const std::string sum =
        out_->Add("Add", {in[3], Filled(scalar, op.epsilon)}, {Part("variance")}).output(0);
    const std::string deviation = out_->Add("Sqrt", {sum}, {Part("deviation")}).output(0);
    const std::string inverse =
        out_->Add("Div", {Filled(scalar, 1), deviation}, {Part("inverse")}).output(0);
    out_->Add("SpatialBNGradient", {in[0], in[1], in[4], in[2], inverse},
              {Result(), Result(1), Result(2)}, {{"is_test", 0}});
  }

  // A sum is a product with ones.
  void operator()(const Reduce& op) const {
    const Value x = node_->input(0);
    if (op.kind != ReduceKind::kSum || x.type().element_count() == 0) Refuse();
    Ints order = Iota(x.rank());
    std::ranges::stable_partition(
        order, [&](int64_t axis) { return std::ranges::count(op.axes, axis) == 0; });
    const std::string rows =
        out_->Add("Transpose", Inputs(), {Part("rows")}, {{"axes", order}}).output(0);
    const std::string ones =
        Filled({x.dtype(), {1, ElementCount(Permuted(x.shape(), op.axes))}}, 1);
    const std::string sums = out_->Add("FC", {rows, ones, Zeros({x.dtype(), {1}})}, {Part("sums")},
                                       {{"axis", x.rank() - std::ssize(op.axes)}})
                                 .output(0);
    out_->Add("Reshape", {sums}, {Result(), Part("old_shape")},
              {{"shape", node_->output().shape()}});
  }

  void operator()(const Linear& op) const { FullyConnected(Inputs(), op.has_bias); }

  void operator()(const MatMul& /*op*/) const {
    const Value matrix = node_->input(1);
    if (matrix.rank() != 2) Refuse();
    const std::string weights =
        matrix.is_constant()
            ? out_->Fill(matrix.name(),
                         plain::Evaluate(Transpose{{1, 0}}, {plain::EvaluateConstant(matrix)})[0])
            : out_->Add("Transpose", {out_->Blob(matrix)}, {Part("weights")}).output(0);
    FullyConnected({out_->Blob(node_->input(0)), weights}, /*has_bias=*/false);
  }

  // With no momentum, the running statistics come out as the batch's own, the variance unbiased.
  void operator()(const BatchNormTraining& op) const {
    const TensorType& vector = node_->output(1).type();
    const double samples = static_cast<double>(node_->output().type().element_count()) /
                           static_cast<double>(vector.element_count());
    Names inputs = Inputs();
    for (const char* role : {"mean", "variance"})
      inputs.push_back(out_->Add("Copy", {Filled(vector, 0)}, {Part(role)}).output(0));
    out_->Add("SpatialBN", inputs,
              {Result(), inputs[3], inputs[4], Result(1), Part("inverse_deviation")},
              {{"is_test", 0}, {"momentum", 0.0F}, {"epsilon", op.epsilon}});
    out_->Add("Mul",
              {inputs[4], Filled({vector.dtype, {}}, static_cast<float>((samples - 1) / samples))},
              {Result(2)});
  }

  void operator()(const Lrn& op) const {
    if (op.size % 2 == 0) Refuse();
    Simple("LRN", {{"size", op.size}, {"alpha", op.alpha}, {"beta", op.beta}, {"bias", op.bias}});
  }

  // Caffe2's takes all the axes from its own on together.
  void operator()(const Softmax& op) const {
    if (op.log) Refuse();
    Ints order = Iota(node_->output().rank());
    const int64_t last = order.back();
    if (op.axis == last) {
      Simple("Softmax", {{"axis", last}});
      return;
    }
    std::swap(order[op.axis], order.back());
    const std::string rows =
        out_->Add("Transpose", Inputs(), {Part("rows")}, {{"axes", order}}).output(0);
    const std::string weights =
        out_->Add("Softmax", {rows}, {Part("weights")}, {{"axis", last}}).output(0);
    out_->Add("Transpose", {weights}, {Result()}, {{"axes", order}});
  }

  void operator()(const Reshape& op) const {
    // 0 would mean "as it was".
    if (ElementCount(op.shape) == 0) Refuse();
    out_->Add("Reshape", Inputs(), {Result(), Part("old_shape")}, {{"shape", op.shape}});
  }

  // Caffe2's cuts one axis at a time.
  void operator()(const Slice& op) const {
    const size_t rank = op.shape.size();
    if (op.steps != Ints(rank, 1)) Refuse();
    std::string blob = Inputs()[0];
    for (size_t axis = 0; axis < rank; ++axis) {
      if (op.shape[axis] == node_->input(0).shape()[axis]) continue;
      Ints starts(rank, 0);
      Ints ends(rank, -1);
      starts[axis] = op.starts[axis];
      ends[axis] = op.starts[axis] + op.shape[axis];
      blob = out_->Add("Slice", {blob}, {Part("slice")}, {{"starts", starts}, {"ends", ends}})
                 .output(0);
    }
    out_->Add("Copy", {blob}, {Result()});
  }

  void operator()(const Dropout& op) const {
    wire::OperatorDef& added = out_->Add("Dropout", {Inputs()[0]}, {Result(), Result(1)},
                                         {{"is_test", 0}, {"ratio", op.ratio}});
    added.mutable_device_option()->set_random_seed(op.stream);
  }

 private:
  [[noreturn]] void Refuse() const {
    FailUnsupported("it cannot be written for Caffe2; save the model as ONNX");
  }
  Names Inputs() const { return out_->Blobs(node_->inputs()); }
  std::string Result(size_t index = 0) const { return out_->Blob(node_->output(index)); }
  std::string Part(const char* role) const { return out_->NewBlob(node_->name() + "_" + role); }
  std::string Filled(const TensorType& type, double value) const {
    return out_->Fill(node_->name() + "_constant", Tensor::Filled(type, value));
  }

  std::string Zeros(const TensorType& type) const { return Filled(type, 0); }

  std::vector<NamedArgument> PoolArguments(Pool op) const {
    if (op.window.dilations != Ints(op.kernel.size(), 1)) Refuse();
    // Caffe2 refuses padding as wide as the kernel, which no window reaches anyway.
    for (size_t axis = 0; axis < op.kernel.size(); ++axis)
      op.window.pads_end[axis] = std::min(op.window.pads_end[axis], op.kernel[axis] - 1);
    std::vector<NamedArgument> arguments = WindowArguments(op.kernel, op.window);
    if (op.kind == PoolKind::kAverage)
      arguments.push_back({"count_include_pad", op.count_padding ? 1 : 0});
    return arguments;
  }

  wire::OperatorDef& Simple(const char* type,
                            const std::vector<NamedArgument>& arguments = {}) const {
    return out_->Add(type, Inputs(), {Result()}, arguments);
  }

  void FullyConnected(Names inputs, bool has_bias) const {
    const TensorType& result = node_->output().type();
    if (!has_bias) inputs.push_back(Filled({result.dtype, {result.shape.back()}}, 0));
    out_->Add("FC", inputs, {Result()}, {{"axis", result.rank() - 1}});
  }

  Emitter* out_;
  const Node* node_;
};

bool HasSpelling(const Node& node) {
  if (IsFused(node.op()))
    return node.Is<Conv>() && node.backend() != kReferenceBackend && FusionType(node) > 0;
  return std::visit([]<typename T>(const T&) { return std::invocable<Speller, T>; }, node.op());
}

}  // namespace

NetPair ExportModel(const Graph& graph) {
  const Graph plain = SpellOut(graph, HasSpelling);
  Emitter out(plain);
  for (const Node& node : plain.nodes()) {
    if (node.is_computed()) WithContext(Describe(node), [&] { Speller(out, node).Spell(); });
  }
  return std::move(out).Finish();
}

}  // namespace netparity::caffe2
