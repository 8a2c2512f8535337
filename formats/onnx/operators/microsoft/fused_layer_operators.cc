// The layers that ONNX Runtime's optimisers fuse. Each is the operators that it was made from.

#include <algorithm>
#include <array>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/named_activations.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

// Lowers the first `count` inputs as a standard operator.
Value AsStandard(const Site& given, std::string_view type, size_t count) {
  Site site = given;
  site.type = type;
  site.data.resize(std::min(site.data.size(), count));
  return FindOperator(type)->lower(site)[0];
}

Value PlusInput(const Site& site, Value x, size_t index) {
  if (!site.optional_input(index)) return x;
  const Value sum = site.b.Add(x, site.input(index));
  RequireShape(fmt::format("the sum with input {}", index), sum.type(), x.shape());
  return sum;
}

Value Activated(const Site& site, Value x, const std::vector<float>& parameters) {
  const std::string name = site.attributes.String("activation", "");
  if (name.empty()) return x;
  std::span<const float> rest = parameters;
  return NamedActivation::Read(name, rest, rest).Apply(site.b, x);
}

Values LowerFusedConv(const Site& site) {
  const Value y = AsStandard(site, "Conv", 3);
  if (site.optional_input(3)) RequireShape("the addend", site.input(3).type(), y.shape());
  return {Activated(site, PlusInput(site, y, 3),
                    site.attributes.FloatList("activation_params").value_or(std::vector<float>()))};
}

Values LowerFusedGemm(const Site& site) {
  Attributes& attributes = site.attributes;
  const std::string name = attributes.String("activation", "");
  const std::optional<float> alpha = attributes.Float("activation_alpha");
  const std::optional<float> beta =
      attributes.Float(name == "Selu" ? "activation_gamma" : "activation_beta");
  std::span<const float> none;
  const NamedActivation usual = NamedActivation::Read(name, none, none);
  Require(alpha || usual.alpha == 0, "the attribute activation_alpha is missing");
  return {NamedActivation{usual.name, alpha.value_or(0), beta.value_or(usual.beta)}.Apply(
      site.b, AsStandard(site, "Gemm", 3))};
}

Values LowerFusedMatMul(const Site& given) {
  Site site = given;
  for (const size_t index : {0, 1}) {
    Value x = site.input(index);
    const char side = index == 0 ? 'A' : 'B';
    if (site.attributes.Flag(fmt::format("transBatch{}", side)))
      x = WithAxisMoved(site.b, x, 0, -2);
    if (site.attributes.Flag(fmt::format("trans{}", side)) && x.rank() > 1)
      x = WithAxisMoved(site.b, x, -1, -2);
    site.data[index].tensor = x;
  }
  return {Times(site.b, AsStandard(site, "MatMul", 2), site.attributes.Float("alpha", 1))};
}

template <UnaryKind kKind>
Values LowerBiasGelu(const Site& site) {
  return {site.b.Apply(kKind, PlusInput(site, site.input(), 1))};
}

float Epsilon(const Site& site) { return site.attributes.Float("epsilon", 1e-12F); }

Value Normalized(const Site& site, Value x, size_t scale, size_t bias) {
  const Value zeros = site.b.Filled(site.input(scale).type(), 0);
  return site.b.Emit(LayerNorm{Epsilon(site)},
                     {x, site.input(scale), site.optional_input(bias).value_or(zeros)});
}

// Outputs 1 and 2 are statistics for training, which ONNX Runtime leaves unset.
Values WithSum(const Site& site, Value y, Value sum) {
  site.refused_outputs = {1, 2};
  return {y, y, y, sum};
}

Values LowerSkipLayerNormalization(const Site& site) {
  site.input(1);
  const Value sum = PlusInput(site, PlusInput(site, site.input(), 1), 4);
  return WithSum(site, Normalized(site, sum, 2, 3), sum);
}

Values LowerSkipSimplifiedLayerNormalization(const Site& site) {
  site.input(1);
  const Value sum = PlusInput(site, PlusInput(site, site.input(), 1), 3);
  return WithSum(site, RmsNormalized(site.b, sum, site.input(2), -1, Epsilon(site)), sum);
}

Values LowerEmbedLayerNormalization(const Site& site) {
  Builder& b = site.b;
  const Value ids = site.input(0);
  Require(ids.rank() == 2, "the ids must be [batch, length], got {}", ids.type());
  const auto looked_up = [&](size_t table, Value rows) {
    return b.Emit(Gather{0}, {site.input(table), rows});
  };
  Value sum = b.Add(looked_up(2, ids),
                    looked_up(3, site.optional_input(8).value_or(Positions(b, ids.shape()[1]))));
  if (site.optional_input(1)) sum = b.Add(sum, looked_up(4, site.input(1)));
  // It counts the mask's ones, wherever they are.
  site.attributes.HaveNoEffect({"mask_index_type"});
  Value lengths = b.Filled({DType::kI32, {ids.shape()[0]}}, 0);
  if (const std::optional<Value> mask = site.optional_input(7)) {
    RequireShape("the mask", mask->type(), ids.shape());
    lengths =
        Flattened(b, Along(b, ReduceKind::kSum, b.Converted(Is(b, *mask, 1), DType::kI32), 1));
  }
  return {Normalized(site, sum, 5, 6), lengths, sum};
}

}  // namespace

std::span<const Operator> FusedLayerOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"com.microsoft.BiasGelu", 2, LowerBiasGelu<UnaryKind::kGelu>},
      {"com.microsoft.EmbedLayerNormalization", 9, LowerEmbedLayerNormalization, 2},
      {"com.microsoft.FastGelu", 2, LowerBiasGelu<UnaryKind::kGeluTanh>},
      {"com.microsoft.FusedConv", 4, LowerFusedConv},
      {"com.microsoft.FusedGemm", 3, LowerFusedGemm},
      {"com.microsoft.FusedMatMul", 2, LowerFusedMatMul},
      {"com.microsoft.Gelu", 1, LowerBiasGelu<UnaryKind::kGelu>},
      {"com.microsoft.SkipLayerNormalization", 5, LowerSkipLayerNormalization},
      {"com.microsoft.SkipSimplifiedLayerNormalization", 4, LowerSkipSimplifiedLayerNormalization},
  });
  return kOperators;
}

}  // namespace netparity::onnx
