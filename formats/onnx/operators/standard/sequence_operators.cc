// Sequences and optionals. Their lengths and positions are settled while the model is imported, so
// the graph sees only the tensors in them.

#include <algorithm>
#include <array>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"
#include "graph/support/limits.h"

namespace netparity::onnx {
namespace {

const Datum& Operand(const Site& site, size_t index = 0) {
  Require(index < site.data.size(), "input {} is missing", index);
  return site.data[index];
}

// It may count from the end. Only an insertion may be at the end.
int64_t Position(const Site& site, size_t index, int64_t length, bool inserts) {
  const int64_t last = inserts ? length : length - 1;
  const int64_t position = site.optional_input(index) ? site.KnownInt(index) : last;
  Require(-length <= position && position <= last && last >= 0,
          "a sequence of {} has no position {}", length, position);
  return position < 0 ? position + length : position;
}

Data LowerIdentity(const Site& site) { return {Operand(site)}; }

Data LowerSequenceEmpty(const Site& site) {
  return {Datum::Sequence({}, TypeAttribute(site, "dtype", DType::kF32))};
}

Data LowerSequenceConstruct(const Site& site) {
  return {Datum::Sequence(site.all_inputs(), Operand(site).dtype)};
}

Data LowerSequenceLength(const Site& site) {
  return {Datum::Of(site.b.Literal(Tensor::Of({}, {std::ssize(Operand(site).AsSequence())})))};
}

Data LowerSequenceAt(const Site& site) {
  const Values& items = Operand(site).AsSequence();
  site.input(1);
  return {{items[Position(site, 1, std::ssize(items), /*inserts=*/false)], site.element_type()}};
}

Data LowerSequenceInsert(const Site& site) {
  Values items = Operand(site).AsSequence();
  const Value item = site.input(1);
  Require(site.element_type(1) == site.element_type(), "cannot put {} into a sequence of {}",
          site.element_type(1), site.element_type());
  // Each insertion copies the list, and a long one would take the square of its length.
  constexpr size_t kMostItems = 20'000;
  if (items.size() == kMostItems)
    FailUnsupported("a sequence may grow to at most {} tensors", kMostItems);
  items.insert(items.begin() + Position(site, 2, std::ssize(items), /*inserts=*/true), item);
  return {Datum::Sequence(items, site.element_type())};
}

Data LowerSequenceErase(const Site& site) {
  Values items = Operand(site).AsSequence();
  items.erase(items.begin() + Position(site, 1, std::ssize(items), /*inserts=*/false));
  return {Datum::Sequence(items, site.element_type())};
}

Data LowerConcatFromSequence(const Site& site) {
  const Values& items = Operand(site).AsSequence();
  Require(!items.empty(), "the sequence is empty");
  const int64_t axis = site.attributes.RequiredInt("axis");
  const Value whole = site.attributes.Flag("new_axis")
                          ? Stacked(site.b, items, axis)
                          : Joined(site.b, items, ResolveAxis(axis, items[0].rank()));
  return {{whole, site.element_type()}};
}

Data LowerSplitToSequence(const Site& site) {
  const Value x = site.input();
  const int64_t axis = site.Axis(0, x.rank());
  const int64_t extent = x.shape()[axis];
  const std::optional<Value> split = site.optional_input(1);
  const bool keeps_axis = site.attributes.Flag("keepdims", true) || split;
  Ints sizes = split ? site.known(*split).ToInts() : Ints{1};
  if (!split || split->rank() == 0) {
    const int64_t size = sizes[0];
    Require(size > 0, "cannot split into parts of {}", size);
    RequireOperatorCount(extent / size);
    sizes.assign(extent / size, size);
    if (extent % size > 0) sizes.push_back(extent % size);
  }
  Values parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    parts.push_back(keeps_axis ? site.b.Sliced(x, axis, start, size)
                               : Item(site.b, x, axis, start));
    start += size;
  }
  Require(start == extent, "cannot split {} into parts of {}", extent, ToString(sizes));
  return {Datum::Sequence(parts, site.element_type())};
}

Data LowerOptional(const Site& site) {
  site.attributes.HaveNoEffect({"type"});
  return {site.data.empty() ? Datum() : site.data[0]};
}

Data LowerOptionalHasElement(const Site& site) {
  return {Datum::Of(
      site.b.Literal(Tensor::Of({}, {!site.data.empty() && !site.data[0].is_nothing()})))};
}

Data LowerOptionalGetElement(const Site& site) {
  Require(!Operand(site).is_nothing(), "the optional is empty");
  return {site.data[0]};
}

}  // namespace

std::span<const Operator> SequenceOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {.type = "ConcatFromSequence", .most_inputs = 1, .lower_any = LowerConcatFromSequence},
      {.type = "Identity", .most_inputs = 1, .lower_any = LowerIdentity},
      {.type = "Optional", .most_inputs = 1, .lower_any = LowerOptional},
      {.type = "OptionalGetElement", .most_inputs = 1, .lower_any = LowerOptionalGetElement},
      {.type = "OptionalHasElement", .most_inputs = 1, .lower_any = LowerOptionalHasElement},
      {.type = "SequenceAt", .most_inputs = 2, .lower_any = LowerSequenceAt},
      {.type = "SequenceConstruct", .most_inputs = kMany, .lower_any = LowerSequenceConstruct},
      {.type = "SequenceEmpty", .most_inputs = 0, .lower_any = LowerSequenceEmpty},
      {.type = "SequenceErase", .most_inputs = 2, .lower_any = LowerSequenceErase},
      {.type = "SequenceInsert", .most_inputs = 3, .lower_any = LowerSequenceInsert},
      {.type = "SequenceLength", .most_inputs = 1, .lower_any = LowerSequenceLength},
      {.type = "SplitToSequence", .most_inputs = 2, .lower_any = LowerSplitToSequence},
  });
  return kOperators;
}

}  // namespace netparity::onnx
