#include "formats/onnx/lowering/narrow_arithmetic.h"

#include <algorithm>

#include "formats/onnx/operators/parts/spelling.h"
#include "graph/analysis/cost.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

bool IsAmong(std::string_view type, std::initializer_list<std::string_view> types) {
  return std::ranges::count(types, type) > 0;
}

// Two narrow types may have one wide type, so the graph would not notice.
void RequireOneElementType(const Site& site) {
  if (!IsAmong(site.type, {"Add", "Concat", "Conv", "ConvTranspose", "Div", "Equal", "Gemm",
                           "Greater", "Less", "MatMul", "Max", "Min", "Mul", "Sub", "Sum"}))
    return;
  for (const Datum& operand : site.data) {
    Require(operand.is_nothing() || operand.dtype == site.element_type(),
            "its operands are {} and {}, and must have one type", site.element_type(),
            operand.dtype);
  }
}

// The wide type of u64 takes its upper half for negative. Most operators do not care.
bool OrdersUnsigned(const Site& site) {
  if (site.data.empty() || site.element_type() != DType::kU64) return false;
  if (IsAmong(site.type, {"PRelu", "ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp",
                          "ReduceMean", "Shrink"}) ||
      (site.type.starts_with("Scatter") &&
       IsAmong(site.attributes.String("reduction", ""), {"max", "min"})))
    FailUnsupported("u64 is not supported here");
  return IsAmong(site.type,
                 {"ArgMax", "ArgMin", "Clip", "Greater", "GreaterOrEqual", "Less", "LessOrEqual",
                  "Max", "Min", "ReduceMax", "ReduceMin", "TopK", "Unique"});
}

// Whether it has only values that were there before `first_id`.
bool IsOnlyMoved(Value result, size_t first_id) {
  for (Values pending = {result}; !pending.empty();) {
    const Node& node = pending.back().producer();
    pending.pop_back();
    if (node.output().id() < first_id) continue;
    if (node.inputs().empty() || !IsDataMovement(node.op())) return false;
    const bool joins = IsOneOf<Concat, Pad>(node.op());
    pending.insert(pending.end(), node.inputs().begin(),
                   joins ? node.inputs().end() : node.inputs().begin() + 1);
  }
  return true;
}

}  // namespace

Data LowerInElementTypes(const Operator& rule, Site& site) {
  if (rule.lower == nullptr) return rule.lower_any(site);
  const bool has_narrow = std::ranges::any_of(site.data, IsNarrow, &Datum::dtype);
  if (has_narrow) RequireOneElementType(site);
  const bool flips_signs = has_narrow && OrdersUnsigned(site);
  for (Datum& operand : site.data) {
    if (flips_signs && operand.tensor && operand.dtype == DType::kU64)
      operand.tensor = WithSignBitFlipped(site.b, *operand.tensor);
  }

  const size_t first_id = site.b.graph().value_id_limit();
  const DType usual =
      rule.typed_by < site.data.size() ? site.element_type(rule.typed_by) : DType::kF32;
  Data results;
  for (Value result : rule.lower(site)) {
    const size_t index = results.size();
    std::optional<DType> dtype =
        index < site.result_types.size() ? site.result_types[index] : std::nullopt;
    if (!dtype && IsNarrow(usual) && result.dtype() == WideType(usual)) {
      dtype = usual;
      if (flips_signs) result = WithSignBitFlipped(site.b, result);
      // A reshaped weight is a new constant, and confining it would copy it for each set of shapes.
      const bool is_view = IsAmong(site.type, {"Flatten", "Reshape", "Squeeze", "Unsqueeze"});
      if (usual != DType::kU64 && !is_view && !IsOnlyMoved(result, first_id))
        result = site.b.Emit(Confine{.to = usual, .is_noise = IsFloat(usual)}, {result});
    }
    results.push_back({result, dtype.value_or(result.dtype())});
  }
  return results;
}

}  // namespace netparity::onnx
