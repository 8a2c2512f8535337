// Operators that make a tensor from their arguments. All become constants.

#include <array>

#include "formats/caffe2/operators.h"
#include "formats/caffe2/random_fills.h"
#include "graph/error.h"

namespace netparity::caffe2 {
namespace {

// Caffe2's numbers for its element types.
enum DataType : std::uint8_t {
  kFloat = 1,
  kInt32 = 2,
  kBool = 5,
  kInt16 = 9,
  kInt64 = 10,
  kDouble = 13,
};

DType ToDType(int64_t data_type) {
  switch (data_type) {
    case kFloat:
      return DType::kF32;
    case kDouble:
      return DType::kF64;
    case kInt16:
    case kInt32:
      return DType::kI32;
    case kInt64:
      return DType::kI64;
    case kBool:
      return DType::kBool;
    default:
      FailUnsupported("dtype {} is not supported", data_type);
  }
}

Shape FillShape(const Site& site) {
  if (site.inputs.empty()) return site.args.IntList("shape");
  Require(!site.args.Has("shape"), "takes either the argument shape or an input");
  const Value input = site.inputs[0];
  Shape shape = site.args.Flag("input_as_shape") ? site.known_ints(input) : input.shape();
  for (const int64_t extent : site.args.IntList("extra_shape")) shape.push_back(extent);
  return shape;
}

Values LowerConstantFill(const Site& site) {
  const Arguments& args = site.args;
  const DType dtype = ToDType(args.Int("dtype", args.HasInt("value") ? kInt64 : kFloat));
  const Shape shape = FillShape(site);
  if (IsFloat(dtype)) return {site.b.Filled({dtype, shape}, args.Float("value", 0))};
  Tensor wide(TensorType{DType::kI64, shape});
  std::ranges::fill(wide.mutable_values<int64_t>(), args.Int("value", 0));
  return {site.b.Literal(wide.ConvertedTo(dtype))};
}

template <DataType kType>
Values LowerGivenFill(const Site& site) {
  const DType dtype = ToDType(kType == kFloat ? site.args.Int("dtype", kFloat) : int64_t{kType});
  const Shape shape = FillShape(site);
  const Tensor given = IsFloat(dtype) ? Tensor::Of(shape, site.args.FloatList("values"))
                                      : Tensor::Of(shape, site.args.IntList("values"));
  return {site.b.Literal(given.ConvertedTo(dtype))};
}

// No operator of ours reads strings, but an init net may carry some beside its weights.
Values LowerStringFill(const Site& /*site*/) { return {}; }

Values LowerUniformFill(const Site& site) {
  const float min = site.args.Float("min", 0);
  const float max = site.args.Float("max", 1);
  Require(min < max, "min {} must be below max {}", min, max);
  return {site.b.Literal(UniformFill(FillShape(site), min, max, site.seed))};
}

Values LowerGaussianFill(const Site& site) {
  return {site.b.Literal(GaussianFill(FillShape(site), site.args.Float("mean", 0),
                                      site.args.Float("std", 1), site.seed))};
}

template <Tensor (*kFill)(const Shape&, uint32_t)>
Values LowerScaledFill(const Site& site) {
  return {site.b.Literal(kFill(FillShape(site), site.seed))};
}

constexpr Operator Fill(std::string_view type, Values (*lower)(const Site&)) {
  return {type, {0, 1}, {1, 1}, true, lower};
}

}  // namespace

std::span<const Operator> FillOperators() {
  static constexpr std::array kOperators = {
      Fill("ConstantFill", LowerConstantFill),
      Fill("GivenTensorFill", LowerGivenFill<kFloat>),
      Fill("GivenTensorDoubleFill", LowerGivenFill<kDouble>),
      Fill("GivenTensorInt16Fill", LowerGivenFill<kInt16>),
      Fill("GivenTensorIntFill", LowerGivenFill<kInt32>),
      Fill("GivenTensorInt64Fill", LowerGivenFill<kInt64>),
      Fill("GivenTensorBoolFill", LowerGivenFill<kBool>),
      Fill("GivenTensorStringFill", LowerStringFill),
      Fill("UniformFill", LowerUniformFill),
      Fill("GaussianFill", LowerGaussianFill),
      Fill("XavierFill", LowerScaledFill<XavierFill>),
      Fill("MSRAFill", LowerScaledFill<MsraFill>),
  };
  return kOperators;
}

}  // namespace netparity::caffe2
