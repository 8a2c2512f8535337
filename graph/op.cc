#include "graph/op.h"

#include <utility>

#include "graph/error.h"
#include "graph/support/limits.h"

namespace netparity {
namespace {

template <typename Result, typename AnyOp>
Result* FindPostOps(AnyOp& op) {
  return std::visit(
      [](auto& typed) -> Result* {
        if constexpr (requires { typed.post_ops; }) return &typed.post_ops;
        return nullptr;
      },
      op);
}

}  // namespace

std::string_view OpName(const Op& op) {
  return std::visit([]<typename T>(const T&) { return T::kName; }, op);
}

std::string OpSummary(const Op& op) {
  std::string summary(OpName(op));
  std::visit(
      [&](const auto& typed) {
        if constexpr (requires { typed.kind; }) summary.append(":").append(EnumName(typed.kind));
      },
      op);
  if (const PostOps* post_ops = PostOpsOf(op)) {
    for (const PostOps::Step& step : post_ops->steps) {
      summary += '+';
      summary += std::visit([](const auto& typed) { return EnumName(typed.kind); }, step);
    }
  }
  return summary;
}

std::vector<Op> AllOps() {
  return []<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::vector<Op>{Op(std::in_place_index<kIndex>)...};
  }(std::make_index_sequence<std::variant_size_v<Op>>());
}

Types InferTypes(const Op& op, TypeSpan operands) {
  return WithContext(OpName(op), [&] {
    Types results = std::visit([&](const auto& typed) { return typed.Infer(operands); }, op);
    for (const TensorType& result : results) {
      if (result.rank() > kMostRank)
        FailUnsupported("its result has {} dimensions, and the limit is {}", result.rank(),
                        kMostRank);
      if (IsNarrow(result.dtype)) RefuseNarrowType(result.dtype);
      ElementCount(result.shape);  // Rejects absurd shapes.
    }
    return results;
  });
}

void FillDefaults(Op& op, TypeSpan operands) {
  if (operands.empty() || operands[0].rank() < 2) return;
  std::visit(
      [&](auto& typed) {
        if constexpr (requires { typed.window; }) typed.window.FillDefaults(operands[0].rank() - 2);
        if constexpr (requires { typed.pool; })
          typed.pool.window.FillDefaults(operands[0].rank() - 2);
        if constexpr (requires { typed.extension; }) {
          if (typed.extension.empty()) typed.extension.resize(operands[0].rank() - 2);
        }
      },
      op);
}

void VisitFields(Op& op, FieldVisitor& visitor) {
  std::visit([&](auto& typed) { typed.Fields(visitor); }, op);
}

const PostOps* PostOpsOf(const Op& op) { return FindPostOps<const PostOps>(op); }

PostOps* PostOpsOf(Op& op) { return FindPostOps<PostOps>(op); }

}  // namespace netparity
