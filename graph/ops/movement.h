// Operators that move values without changing them. Axes speak of logical, row-major order.
#pragma once

#include "graph/ops/common.h"

namespace netparity {

struct Identity {
  static constexpr std::string_view kName = "Identity";

  void Fields(FieldVisitor& /*visit*/) {}
  static Types Infer(TypeSpan operands);
  bool operator==(const Identity&) const = default;
};

// Brings a value from its producer's backend to this node's.
struct Copy {
  static constexpr std::string_view kName = "Copy";

  void Fields(FieldVisitor& /*visit*/) {}
  static Types Infer(TypeSpan operands) { return Identity::Infer(operands); }
  bool operator==(const Copy&) const = default;
};

struct Reshape {
  static constexpr std::string_view kName = "Reshape";
  Shape shape;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Reshape&) const = default;
};

// Axis i of the result is axis order[i] of the operand.
struct Transpose {
  static constexpr std::string_view kName = "Transpose";
  Ints order;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Transpose&) const = default;
};

struct Concat {
  static constexpr std::string_view kName = "Concat";
  int64_t axis = 0;
  // Asks the runtime to have the operands written straight into the result, where it can.
  bool in_place = false;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Concat&) const = default;
};

// Along each axis takes shape[i] elements from starts[i] on, steps[i] apart. A step may be
// negative.
struct Slice {
  static constexpr std::string_view kName = "Slice";
  Ints starts;
  Ints steps;
  Shape shape;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Slice&) const = default;
};

inline Slice WholeSlice(const Shape& shape) {
  return {Ints(shape.size(), 0), Ints(shape.size(), 1), shape};
}

// Repeats the operand, which must broadcast to `shape`.
struct Expand {
  static constexpr std::string_view kName = "Expand";
  Shape shape;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Expand&) const = default;
};

// (x, scalar) -> x with that many copies of the scalar before and after each axis.
struct Pad {
  static constexpr std::string_view kName = "Pad";
  Ints before;
  Ints after;

  void Fields(FieldVisitor& visit);
  Types Infer(TypeSpan operands) const;
  bool operator==(const Pad&) const = default;
};

}  // namespace netparity
