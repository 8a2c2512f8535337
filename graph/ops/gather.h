// Operators that pick or replace elements of x by integer indices. An index may count from the end;
// one that is out of range is an error when the graph runs.
#pragma once

#include "graph/ops/common.h"

namespace netparity {

// (x, indices): `axis` of x is replaced by all the axes of the indices.
struct Gather {
  static constexpr std::string_view kName = "Gather";
  int64_t axis = 0;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Gather&) const = default;
};

// (x, indices) -> the shape of the indices. Each replaces its own coordinate along `axis`.
struct GatherElements {
  static constexpr std::string_view kName = "GatherElements";
  int64_t axis = 0;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const GatherElements&) const = default;
};

// (x, indices): each row of the indices gives the next coordinates of x after `batch_axes`, which
// the two have in common.
struct GatherNd {
  static constexpr std::string_view kName = "GatherNd";
  int64_t batch_axes = 0;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const GatherNd&) const = default;
};

enum class ScatterKind : std::uint8_t { kAssign, kAdd, kMul, kMax, kMin };

constexpr auto EnumNames(ScatterKind /*unused*/) {
  return std::to_array<std::string_view>({"assign", "add", "mul", "max", "min"});
}

// (x [n, width], i64 indices [m], updates [m, width]) -> x, with each update in turn applied to the
// row that its index names.
struct Scatter {
  static constexpr std::string_view kName = "Scatter";
  ScatterKind kind = ScatterKind::kAssign;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Scatter&) const = default;
};

// (x [n, width], i64 indices [m, taps], weights [m, taps]) -> [m, width]: weighted sums of rows.
// Sampling an image between its pixels comes to this.
struct Blend {
  static constexpr std::string_view kName = "Blend";

  void Fields(FieldVisitor& /*visit*/) {}
  static Types Infer(TypeSpan operands);
  bool operator==(const Blend&) const = default;
};

// The index counted from the start. Throws if it is out of range.
int64_t ResolveIndex(int64_t index, int64_t extent);

}  // namespace netparity
