#include "formats/onnx/lowering/old_opsets.h"

#include <algorithm>

#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

// The second operand lined up with the first from `axis` on, and not from the end.
void LineUp(Site& site, int64_t axis) {
  const int64_t rank = site.input(0).rank();
  Shape shape = site.input(1).shape();
  if (ElementCount(shape) == 1) return;
  const int64_t trailing = rank - ResolveAxis(axis, rank) - std::ssize(shape);
  Require(trailing >= 0, "{} does not fit {} from axis {} on", site.input(1).type(),
          site.input(0).type(), axis);
  shape.insert(shape.end(), trailing, 1);
  site.data[1].tensor = site.b.Reshaped(site.input(1), shape);
}

}  // namespace

void Modernize(Site& site) {
  Attributes& attributes = site.attributes;
  attributes.HaveNoEffect({"consumed_inputs"});
  if (attributes.Flag("broadcast") && site.type != "Gemm") {
    if (const std::optional<int64_t> axis = attributes.Int("axis")) LineUp(site, *axis);
  }
  if (site.type == "PRelu" && site.input(1).rank() == 1 && site.input(0).rank() > 2)
    LineUp(site, 1);
  if (site.type == "Reshape" && site.opset < 5)
    site.data.push_back(Datum::Of(IntList(site.b, attributes.IntList("shape").value_or(Ints()))));
  // Runtimes take these for inference too, unless the node has outputs that only training gives.
  if (site.type == "BatchNormalization" || site.type == "Dropout")
    attributes.HaveNoEffect({"is_test"});
}

}  // namespace netparity::onnx
