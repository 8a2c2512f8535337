// Operators that run along axes. A reduced axis stays, with extent 1.
#pragma once

#include <array>

#include "graph/ops/common.h"

namespace netparity {

enum class ReduceKind : std::uint8_t { kSum, kMean, kMax, kMin, kProduct };

constexpr auto EnumNames(ReduceKind /*unused*/) {
  return std::to_array<std::string_view>({"sum", "mean", "max", "min", "product"});
}

// `axes` ascend. The maximum of nothing is the lowest value of the type, and so on.
struct Reduce {
  static constexpr std::string_view kName = "Reduce";
  ReduceKind kind = ReduceKind::kSum;
  Ints axes;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Reduce&) const = default;
};

// The i64 index of the first maximum. NaN beats every number.
struct ArgMax {
  static constexpr std::string_view kName = "ArgMax";
  int64_t axis = 0;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const ArgMax&) const = default;
};

// Each element plus all before it, or times them.
struct CumSum {
  static constexpr std::string_view kName = "CumSum";
  int64_t axis = 0;
  bool multiplies = false;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const CumSum&) const = default;
};

}  // namespace netparity
