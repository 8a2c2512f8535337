// Each of the graph's operators in ONNX's terms.

#include <array>

#include "formats/onnx/export/emitter.h"
#include "formats/onnx/export/export_choices.h"
#include "formats/onnx/export/export_spatial.h"
#include "formats/onnx/export/export_types.h"
#include "formats/onnx/operators/unary_spellings.h"
#include "graph/error.h"
#include "graph/spell_out.h"
#include "kernels/plain/evaluate.h"
#include "kernels/plain/recipe.h"

namespace netparity::onnx {
namespace {

using Attributes = std::vector<Attribute>;

int64_t Flag(bool value) { return value ? 1 : 0; }

std::string Scalar(Emitter& out, double value) {
  return out.Literal(Tensor::Filled({out.node().input(0).dtype(), {}}, value));
}

std::string Reshaped(Emitter& out, const std::string& x, const Shape& shape) {
  return out.Part("Reshape", {x, out.Literal(shape)}, {{"allowzero", 1}});
}

void ReshapeToResult(Emitter& out, const std::string& x, size_t index = 0) {
  out.Result("Reshape", {x, out.Literal(out.node().output(index).shape())}, {{"allowzero", 1}},
             index);
}

// At our opset, ONNX Runtime has these only in float32. False for any other function.
bool SpellInFloat64(Emitter& out, const Unary& op) {
  using enum UnaryKind;
  const std::string x = out.Input(0);
  const auto with = [&](const char* type, const std::string& value, double constant) {
    return out.Part(type, {value, Scalar(out, constant)});
  };
  const auto gate = [&](double alpha, double beta) {
    return out.Part("Clip",
                    {with("Add", with("Mul", x, alpha), beta), Scalar(out, 0), Scalar(out, 1)});
  };
  if (op.kind == kLeakyRelu || op.kind == kElu) {
    const std::string below = op.kind == kElu ? with("Sub", out.Part("Exp", {x}), 1) : x;
    out.Result("Where", {with("Less", x, 0), with("Mul", below, op.alpha), x});
  } else if (op.kind == kHardSigmoid) {
    out.Result("Identity", {gate(op.alpha, op.beta)});
  } else if (op.kind == kHardSwish) {
    out.Result("Mul", {x, gate(1.0 / 6, 0.5)});
  } else if (op.kind == kSoftplus) {
    const std::string tail = out.Part("Exp", {out.Part("Neg", {out.Part("Abs", {x})})});
    out.Result("Add", {out.Part("Relu", {x}), out.Part("Log", {with("Add", tail, 1)})});
  } else {
    return false;
  }
  return true;
}

const char* TypeOf(UnaryKind kind) {
  using enum UnaryKind;
  constexpr auto kWithAttributes = std::to_array<UnarySpelling>({{"Clip", kClip},
                                                                 {"Elu", kElu},
                                                                 {"Gelu", kGelu},
                                                                 {"Gelu", kGeluTanh},
                                                                 {"HardSigmoid", kHardSigmoid},
                                                                 {"LeakyRelu", kLeakyRelu}});
  for (const std::span<const UnarySpelling> table :
       {std::span<const UnarySpelling>(kUnarySpellings), {kWithAttributes}}) {
    const auto found = std::ranges::find(table, kind, &UnarySpelling::kind);
    if (found != table.end()) return found->type;
  }
  FailInternal("{} was not spelled out", EnumName(kind));
}

const char* TypeOf(BinaryKind kind) {
  using enum BinaryKind;
  switch (kind) {
    case kAdd:
      return "Add";
    case kSub:
      return "Sub";
    case kMul:
      return "Mul";
    case kDiv:
      return "Div";
    case kPow:
      return "Pow";
    case kMax:
      return "Max";
    case kMin:
      return "Min";
    case kMod:
    case kFmod:
      return "Mod";
    case kAnd:
      return "BitwiseAnd";
    case kOr:
      return "BitwiseOr";
    case kXor:
      return "BitwiseXor";
    case kShiftLeft:
    case kShiftRight:
      return "BitShift";
    case kGate:
      break;
  }
  return "Where";
}

const char* TypeOf(CompareKind kind) {
  switch (kind) {
    case CompareKind::kLess:
      return "Less";
    case CompareKind::kLessOrEqual:
      return "LessOrEqual";
    case CompareKind::kEqual:
    case CompareKind::kNotEqual:
      break;
  }
  return "Equal";
}

const char* TypeOf(ReduceKind kind) {
  switch (kind) {
    case ReduceKind::kMean:
      return "ReduceMean";
    case ReduceKind::kMax:
      return "ReduceMax";
    case ReduceKind::kMin:
      return "ReduceMin";
    case ReduceKind::kProduct:
      return "ReduceProd";
    case ReduceKind::kSum:
      break;
  }
  return "ReduceSum";
}

void Export(Emitter& out, const Unary& op) {
  if (out.node().output().dtype() == DType::kF64 && SpellInFloat64(out, op)) return;
  using enum UnaryKind;
  Names inputs = out.Inputs();
  Attributes attributes;
  if (op.kind == kLeakyRelu || op.kind == kElu || op.kind == kHardSigmoid)
    attributes.push_back({"alpha", op.alpha});
  if (op.kind == kHardSigmoid) attributes.push_back({"beta", op.beta});
  if (op.kind == kGeluTanh) attributes.push_back({"approximate", std::string("tanh")});
  if (op.kind == kClip) inputs = {inputs[0], Scalar(out, op.alpha), Scalar(out, op.beta)};
  out.Result(TypeOf(op.kind), inputs, attributes);
}

// ONNX has the divisor's sign only for integers.
void ExportFlooredMod(Emitter& out) {
  const Names in = out.Inputs();
  const std::string zero = Scalar(out, 0);
  const std::string rest = out.Part("Mod", in, {{"fmod", 1}});
  const auto opposed = [&](const std::string& a, const std::string& b) {
    return out.Part("And", {out.Part("Less", {a, zero}), out.Part("Less", {zero, b})});
  };
  out.Result("Where", {out.Part("Or", {opposed(rest, in[1]), opposed(in[1], rest)}),
                       out.Part("Add", {rest, in[1]}), rest});
}

void Export(Emitter& out, const Binary& op) {
  const DType dtype = out.node().output().dtype();
  if (dtype == DType::kBool) {
    out.Result(op.kind == BinaryKind::kMax ? "Or" : "And", out.Inputs());
  } else if (op.kind == BinaryKind::kGate) {
    const std::string zero = out.Literal(Tensor::Filled({dtype, {}}, 0));
    out.Result("Where", {out.Part("LessOrEqual", {out.Input(1), zero}), zero, out.Input(0)});
  } else if (op.kind == BinaryKind::kShiftLeft || op.kind == BinaryKind::kShiftRight) {
    ExportShift(out, op.kind == BinaryKind::kShiftLeft);
  } else if (op.kind == BinaryKind::kMod && IsFloat(dtype)) {
    ExportFlooredMod(out);
  } else {
    out.Result(TypeOf(op.kind), out.Inputs(),
               op.kind == BinaryKind::kFmod ? Attributes{{"fmod", 1}} : Attributes());
  }
}

void Export(Emitter& out, const Compare& op) {
  const Node& node = out.node();
  Names in = out.Inputs();
  const bool orders = op.kind == CompareKind::kLess || op.kind == CompareKind::kLessOrEqual;
  for (std::string& name : in) {  // ONNX does not order booleans.
    if (orders && node.input(0).dtype() == DType::kBool)
      name = out.Part("Cast", {name}, {{"to", ToElementType(DType::kI32)}});
  }
  if (op.kind != CompareKind::kNotEqual) {
    out.Result(TypeOf(op.kind), in);
  } else if (in[0] == in[1] && IsFloat(node.input(0).dtype())) {
    out.Result("IsNaN", {in[0]});
  } else {
    out.Result("Not", {out.Part("Equal", in)});
  }
}

void Export(Emitter& out, const Linear& op) {
  const Value weights = out.node().input(1);
  if (out.node().input(0).rank() == 2) {
    out.Result("Gemm", out.Inputs(), {{"transB", 1}});
    return;
  }
  const Names factors = {
      out.Input(0),
      weights.is_constant()
          ? out.Literal(plain::Evaluate(Transpose{{1, 0}}, {plain::EvaluateConstant(weights)})[0])
          : out.Part("Transpose", {out.Input(1)})};
  if (op.has_bias) {
    out.Result("Add", {out.Part("MatMul", factors), out.Input(2)});
  } else {
    out.Result("MatMul", factors);
  }
}

// `gates` lists the graph's gates in ONNX's order, and `biases` its biases in that of ONNX's two
// sets, where one past the last stands for zeros.
void ExportRecurrent(Emitter& out, const char* type, const Ints& gates, const Ints& biases,
                     Attributes attributes) {
  const Node& node = out.node();
  const int64_t batch = node.output().shape()[1];
  const int64_t hidden = node.output().shape()[2];
  const auto weights = [&](size_t input) {
    const int64_t width = node.input(input).shape()[1];
    const std::string by_gate = Reshaped(out, out.Input(input), {std::ssize(gates), hidden, width});
    return Reshaped(out, out.Part("Gather", {by_gate, out.Literal(gates)}),
                    {1, std::ssize(gates) * hidden, width});
  };
  const std::string padded = out.Part("Pad", {out.Input(3), out.Literal(Ints{0, hidden})});
  const std::string bias =
      out.Part("Gather", {Reshaped(out, padded, {-1, hidden}), out.Literal(biases)});
  Names inputs = {out.Input(0), weights(1), weights(2), Reshaped(out, bias, {1, -1}), ""};
  for (size_t i = 4; i < node.inputs().size(); ++i)
    inputs.push_back(Reshaped(out, out.Input(i), {1, batch, hidden}));
  attributes.push_back({"hidden_size", hidden});
  const Names results = out.Parts(type, inputs, node.output_count(), attributes);
  for (size_t i = 0; i < results.size(); ++i) ReshapeToResult(out, results[i], i);
}

void Export(Emitter& out, const Lstm& /*op*/) {
  ExportRecurrent(out, "LSTM", {0, 3, 1, 2}, {0, 3, 1, 2, 4, 4, 4, 4}, {});
}

void Export(Emitter& out, const Gru& op) {
  const Ints biases = op.reset_after ? Ints{0, 1, 2, 4, 4, 3} : Ints{0, 1, 2, 3, 3, 3};
  ExportRecurrent(out, "GRU", {0, 1, 2}, biases, {{"linear_before_reset", Flag(op.reset_after)}});
}

void Export(Emitter& out, const BatchNormTraining& op) {
  const Value x = out.node().input(0);
  Ints axes = Iota(x.rank());
  axes.erase(axes.begin() + 1);
  const std::string mean = out.Part("ReduceMean", {out.Input(0), out.Literal(axes)});
  const std::string centred = out.Part("Sub", {out.Input(0), mean});
  ReshapeToResult(out, mean, 1);
  const std::string variance =
      out.Part("ReduceMean", {out.Part("Mul", {centred, centred}), out.Literal(axes)});
  ReshapeToResult(out, variance, 2);
  // BatchNormalization would fold the mean into the shift, which loses digits on offset data.
  Shape by_channel(x.rank(), 1);
  by_channel[1] = x.shape()[1];
  const std::string deviation =
      out.Part("Sqrt", {out.Part("Add", {variance, Scalar(out, op.epsilon)})});
  const std::string factor = out.Part("Div", {Reshaped(out, out.Input(1), by_channel), deviation});
  out.Result("Add", {out.Part("Mul", {centred, factor}), Reshaped(out, out.Input(2), by_channel)});
}

void Export(Emitter& out, const Reduce& op) {
  out.Result(TypeOf(op.kind), {out.Input(0), out.Literal(op.axes)}, {{"noop_with_empty_axes", 1}});
}

void Export(Emitter& out, const Slice& op) {
  Ints starts = op.starts;
  Ints ends(starts.size());
  Ints steps = op.steps;
  for (size_t axis = 0; axis < starts.size(); ++axis) {
    if (op.shape[axis] < 2) steps[axis] = 1;
    if (op.shape[axis] == 0) starts[axis] = 0;
    const int64_t last = starts[axis] + ((op.shape[axis] - 1) * steps[axis]);
    // -1 would count from the end.
    ends[axis] = last + (steps[axis] > 0 ? 1 : -1);
    if (ends[axis] < 0) ends[axis] = INT64_MIN;
  }
  out.Result("Slice", {out.Input(0), out.Literal(starts), out.Literal(ends),
                       out.Literal(Iota(std::ssize(starts))), out.Literal(steps)});
}

void Export(Emitter& out, const Transpose& op) {
  if (op.order.empty()) {
    out.Result("Identity", out.Inputs());
  } else {
    out.Result("Transpose", out.Inputs(), {{"perm", op.order}});
  }
}

void Export(Emitter& /*out*/, const Dropout& /*op*/) {
  FailUnsupported("ONNX cannot say which elements a dropout drops");
}

void Export(Emitter& out, const Select& /*op*/) {
  const Names in = out.Inputs();
  if (out.node().output().dtype() != DType::kBool) {
    out.Result("Where", in);
    return;
  }
  // ONNX Runtime has no Where for booleans.
  out.Result("Or",
             {out.Part("And", {in[0], in[1]}), out.Part("And", {out.Part("Not", {in[0]}), in[2]})});
}

void Export(Emitter& out, const Cast& op) {
  out.Result("Cast", out.Inputs(), {{"to", ToElementType(op.to)}});
}
void Export(Emitter& out, const MatMul& /*op*/) { out.Result("MatMul", out.Inputs()); }
void Export(Emitter& out, const BatchNorm& op) {
  out.Result("BatchNormalization", out.Inputs(), {{"epsilon", op.epsilon}});
}

// By default ONNX takes a norm's statistics in float32, whatever the data's type.
Attribute StashType(const Emitter& out) {
  return {"stash_type", ToElementType(out.node().output().dtype())};
}

void Export(Emitter& out, const GroupNorm& op) {
  const TensorType& type = out.node().output().type();
  // GroupNormalization is defined by the mean of the squares, which loses offset data. Runtimes
  // have the other only in float32.
  if (op.groups == type.shape[1] && type.rank() > 2 && type.dtype == DType::kF32) {
    out.Result("InstanceNormalization", out.Inputs(), {{"epsilon", op.epsilon}});
  } else {
    out.Result("GroupNormalization", out.Inputs(),
               {{"num_groups", op.groups}, {"epsilon", op.epsilon}, StashType(out)});
  }
}
void Export(Emitter& out, const LayerNorm& op) {
  if (out.node().sources().size() == 1) {
    out.Result("LayerNormalization", out.Inputs(), {{"epsilon", op.epsilon}, StashType(out)});
    return;
  }
  // The model spelled it out, and so took the mean away first. A runtime's own kernel may not, and
  // then loses offset data.
  const auto mean = [&](const std::string& x) {
    return out.Part("ReduceMean", {x, out.Literal(Ints{-1})});
  };
  const std::string centred = out.Part("Sub", {out.Input(0), mean(out.Input(0))});
  const std::string variance = mean(out.Part("Mul", {centred, centred}));
  const std::string deviation =
      out.Part("Sqrt", {out.Part("Add", {variance, Scalar(out, op.epsilon)})});
  const std::string normal = out.Part("Div", {centred, deviation});
  out.Result("Add", {out.Part("Mul", {normal, out.Input(1)}), out.Input(2)});
}
void Export(Emitter& out, const Lrn& op) {
  const Attributes attributes = {
      {"size", op.size}, {"alpha", op.alpha}, {"beta", op.beta}, {"bias", op.bias}};
  const Shape& shape = out.node().output().shape();
  if (shape.size() == 4) {
    out.Result("LRN", out.Inputs(), attributes);
    return;
  }
  // Runtimes take only images.
  const Ints image = {shape[0], shape[1], ElementCount(shape, 2, std::ssize(shape)), 1};
  const std::string x = out.Part("Reshape", {out.Input(0), out.Literal(image)}, {{"allowzero", 1}});
  out.Result("Reshape", {out.Part("LRN", {x}, attributes), out.Literal(shape)}, {{"allowzero", 1}});
}
void Export(Emitter& out, const Softmax& op) {
  out.Result(op.log ? "LogSoftmax" : "Softmax", out.Inputs(), {{"axis", op.axis}});
}
void Export(Emitter& out, const ArgMax& op) {
  out.Result("ArgMax", out.Inputs(), {{"axis", op.axis}});
}
void Export(Emitter& out, const CumSum& op) {
  if (op.multiplies) out.RequireOpset(26);
  out.Result(op.multiplies ? "CumProd" : "CumSum",
             {out.Input(0), out.Literal(Tensor::Of({}, {op.axis}))});
}
void Export(Emitter& out, const Identity& /*op*/) { out.Result("Identity", out.Inputs()); }
void Export(Emitter& out, const Reshape& /*op*/) { ReshapeToResult(out, out.Input(0)); }
void Export(Emitter& out, const Concat& op) {
  out.Result("Concat", out.Inputs(), {{"axis", op.axis}});
}
void Export(Emitter& out, const Expand& op) {
  out.Result("Expand", {out.Input(0), out.Literal(op.shape)});
}
void Export(Emitter& out, const Pad& op) {
  out.Result("Pad", {out.Input(0), out.Literal(Pads(op.before, op.after)), out.Input(1)});
}
void Export(Emitter& out, const Gather& op) {
  out.Result("Gather", out.Inputs(), {{"axis", op.axis}});
}
void Export(Emitter& out, const GatherElements& op) {
  out.Result("GatherElements", out.Inputs(), {{"axis", op.axis}});
}

void Export(Emitter& out, const GatherNd& op) {
  const bool is_wide = out.node().input(1).dtype() == DType::kI64;
  const std::string indices =
      is_wide ? out.Input(1)
              : out.Part("Cast", {out.Input(1)}, {{"to", ToElementType(DType::kI64)}});
  out.Result("GatherND", {out.Input(0), indices}, {{"batch_dims", op.batch_axes}});
}

}  // namespace

bool HasSpelling(const Node& node) {
  return !IsFused(node.op()) &&
         std::visit([](const auto& op) { return requires(Emitter& out) { Export(out, op); }; },
                    node.op());
}

void ExportNode(Emitter& out) {
  std::visit(
      [&]<typename T>(const T& op) {
        if constexpr (requires { Export(out, op); }) {
          Export(out, op);
        } else {
          FailUnsupported("ONNX has no {}", T::kName);
        }
      },
      out.node().op());
}

}  // namespace netparity::onnx
