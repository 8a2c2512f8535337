#include "formats/onnx/operators/operators.h"

#include <set>

#include "graph/error.h"

namespace netparity::onnx {

Value Site::input(size_t index) const {
  const std::optional<Value> value = optional_input(index);
  if (!value) Fail("input {} is missing", index);
  return *value;
}

Values Site::all_inputs() const {
  Values values = {input(0)};
  for (size_t i = 1; i < inputs.size(); ++i) values.push_back(input(i));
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

double OnlyValue(const Tensor& tensor) {
  Require(tensor.size() == 1, "expected a single value, got {}", tensor.type());
  return tensor.At(0);
}

}  // namespace netparity::onnx
