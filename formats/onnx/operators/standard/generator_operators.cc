// Operators whose results are known when the model is read. All become constants.

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

template <typename T>
Tensor Vector(const std::vector<T>& values) {
  return Tensor::Of({std::ssize(values)}, values);
}

Values LowerConstant(const Site& site) {
  Attributes& attributes = site.attributes;
  Tensors given;
  if (const auto value = attributes.TensorValue("value")) given.push_back(*value);
  if (const auto value = attributes.Float("value_float")) given.push_back(Tensor::Of({}, {*value}));
  if (const auto value = attributes.FloatList("value_floats")) given.push_back(Vector(*value));
  if (const auto value = attributes.Int("value_int")) given.push_back(Tensor::Of({}, {*value}));
  if (const auto value = attributes.IntList("value_ints")) given.push_back(Vector(*value));
  attributes.RefuseUnread();
  Require(given.size() == 1, "needs just one value");
  return {site.Typed(site.b.Literal(given[0].ConvertedTo(WideType(given[0].dtype()))),
                     given[0].dtype())};
}

Values LowerConstantOfShape(const Site& site) {
  const Tensor value = site.attributes.TensorValue("value").value_or(Tensor::Of({}, {0.0F}));
  const Value fill = site.b.Literal(value.ConvertedTo(WideType(value.dtype())).Reshaped({}));
  return {site.Typed(site.b.Expanded(fill, site.known(site.input()).ToInts()), value.dtype())};
}

Values LowerShape(const Site& site) {
  const Value x = site.input();
  const auto bound = [&](std::string_view name, int64_t otherwise) {
    const int64_t axis = site.opset >= 15 ? site.attributes.Int(name, otherwise) : otherwise;
    return std::clamp<int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
  };
  const int64_t start = bound("start", 0);
  const int64_t end = std::max(start, bound("end", x.rank()));
  return {site.Indices(IntList(site.b, Ints(x.shape().begin() + start, x.shape().begin() + end)))};
}

template <typename T>
Tensor Range(T start, T limit, T delta) {
  // A long double holds every int64 and their differences.
  using Wide = std::conditional_t<std::is_floating_point_v<T>, T, long double>;
  // As in ONNX's shape inference, floats subtract in their own type and divide in float64.
  using Quotient = std::common_type_t<Wide, double>;
  const Quotient distance = static_cast<Wide>(limit) - start;
  const Quotient count = std::max<Quotient>(std::ceil(distance / delta), 0);
  Require(delta != 0 && count < 0x1p48, "cannot count from {} to {} by {}", start, limit, delta);
  Tensor values(TensorType{DTypeOf<T>(), {static_cast<int64_t>(count)}});
  int64_t i = 0;
  for (T& value : values.mutable_values<T>())
    value = static_cast<T>(start + (static_cast<Wide>(i++) * delta));
  return values;
}

Values LowerRange(const Site& site) {
  site.attributes.HaveNoEffect({"stash_type"});  // It concerns 16-bit floats.
  const DType dtype = site.input().dtype();
  return {site.b.Literal(DispatchDType(dtype, [&]<typename T> {
    const auto scalar = [&](size_t index) {
      const Tensor value = site.known(site.input(index));
      Require(value.size() == 1 && value.dtype() == dtype && dtype != DType::kBool,
              "takes three numbers of one type, got {}", value.type());
      return value.values<T>()[0];
    };
    return Range(scalar(0), scalar(1), scalar(2));
  }))};
}

Values LowerSize(const Site& site) {
  return {site.Indices(site.b.Literal(Tensor::Of({}, {site.input().type().element_count()})))};
}

Values LowerEyeLike(const Site& site) {
  const Shape& shape = site.input().shape();
  Require(shape.size() == 2, "takes a matrix, got {}", site.input().type());
  const DType dtype = TypeAttribute(site, "dtype", site.element_type());
  const int64_t diagonal = site.attributes.Int("k", 0);
  const auto element = [&](int64_t i) {
    return (i % shape[1]) - (i / shape[1]) == diagonal ? 1 : 0;
  };
  return {site.Typed(Table(site.b, {WideType(dtype), shape}, element), dtype)};
}

}  // namespace

std::span<const Operator> GeneratorOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Constant", 0, LowerConstant},
      {"ConstantOfShape", 1, LowerConstantOfShape},
      {"EyeLike", 1, LowerEyeLike},
      {"Range", 3, LowerRange},
      {"Shape", 1, LowerShape},
      {"Size", 1, LowerSize},
  });
  return kOperators;
}

}  // namespace netparity::onnx
