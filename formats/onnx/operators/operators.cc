#include "formats/onnx/operators/operators.h"

#include <map>
#include <ranges>
#include <set>

#include "formats/onnx/tensors.h"
#include "graph/error.h"

namespace netparity::onnx {

namespace {

const std::map<std::string_view, Operator>& Operators() {
  static const auto kByType = [] {
    std::map<std::string_view, Operator> by_type;
    for (const auto family : {ActivationOperators,    AttentionOperators,      BitOperators,
                              CastOperators,          ControlOperators,        ElementwiseOperators,
                              GeneratorOperators,     IndexingOperators,       LossOperators,
                              NormalizationOperators, ProductOperators,        RandomOperators,
                              RecurrentOperators,     ReductionOperators,      ResizeOperators,
                              SamplingOperators,      ScatterOperators,        SelectionOperators,
                              SequenceOperators,      ShapeOperators,          SignalOperators,
                              SpatialOperators,       FusedAttentionOperators, FusedLayerOperators,
                              QuantizedOperators,     QuantizedLayerOperators}) {
      for (const Operator& op : family()) by_type.emplace(op.type, op);
    }
    return by_type;
  }();
  return kByType;
}

}  // namespace

const Operator* FindOperator(std::string_view type) {
  const auto found = Operators().find(type);
  return found == Operators().end() ? nullptr : &found->second;
}

std::vector<std::string_view> AllOperatorTypes() {
  const auto types = std::views::keys(Operators());
  return {types.begin(), types.end()};
}

Value Datum::AsTensor() const {
  Require(tensor.has_value(), "expected a tensor, got {}", sequence ? "a sequence" : "nothing");
  return *tensor;
}

const Values& Datum::AsSequence() const {
  Require(sequence != nullptr, "expected a sequence, got {}", tensor ? "a tensor" : "nothing");
  return *sequence;
}

int64_t Site::KnownInt(size_t index) const {
  const Ints values = known(input(index)).ToInts();
  Require(values.size() == 1, "input {} must hold a single integer, got {}", index,
          input(index).type());
  return values[0];
}

Value Site::Typed(Value result, DType dtype, size_t index) const {
  result_types.resize(std::max(result_types.size(), index + 1));
  result_types[index] = dtype;
  return result;
}

Value Site::input(size_t index) const {
  const std::optional<Value> value = optional_input(index);
  if (!value) Fail("input {} is missing", index);
  return *value;
}

Values Site::all_inputs() const {
  Values values = {input(0)};
  for (size_t i = 1; i < data.size(); ++i) values.push_back(input(i));
  return values;
}

std::optional<Ints> Site::MovedInts(std::string_view attribute, size_t index, int64_t since) const {
  const std::optional<Value> value = optional_input(index);
  if (opset >= since) return value ? std::optional(known(*value).ToInts()) : std::nullopt;
  Require(!value, "before opset {}, {} is an attribute and not an input", since, attribute);
  return attributes.IntList(attribute);
}

Ints Site::RequiredMovedInts(std::string_view attribute, size_t index, int64_t since) const {
  const std::optional<Ints> values = MovedInts(attribute, index, since);
  if (!values) Fail("the {} {} is missing", opset >= since ? "input" : "attribute", attribute);
  return *values;
}

Ints ResolveAxes(Ints axes, int64_t rank) {
  std::set<int64_t> seen;
  for (int64_t& axis : axes) {
    axis = ResolveAxis(axis, rank);
    Require(seen.insert(axis).second, "axis {} is given twice", axis);
  }
  return axes;
}

Value Take(Builder& b, Value x, int64_t axis, const Ints& positions) {
  if (std::ssize(positions) == x.shape()[axis] && positions == Iota(x.shape()[axis])) return x;
  return b.Emit(Gather{axis}, {x, b.Literal(Tensor::Of({std::ssize(positions)}, positions))});
}

DType TypeAttribute(const Site& site, std::string_view name, DType otherwise) {
  return ToDType(site.attributes.Int(name, ToElementType(otherwise)));
}

double OnlyValue(const Tensor& tensor) {
  Require(tensor.size() == 1, "expected a single value, got {}", tensor.type());
  return tensor.At(0);
}

}  // namespace netparity::onnx
