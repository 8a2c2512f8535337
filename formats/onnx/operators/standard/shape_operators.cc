// Operators that give the same elements another shape, or join or repeat them.

#include <algorithm>
#include <array>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"
#include "graph/support/limits.h"

namespace netparity::onnx {
namespace {

Values LowerReshape(const Site& site) {
  const Value x = site.input();
  const bool allow_zero = site.opset >= 14 && site.attributes.Flag("allowzero");
  return {site.b.Reshaped(
      x, ResolveReshape(x.shape(), site.known(site.input(1)).ToInts(), allow_zero))};
}

Values LowerFlatten(const Site& site) {
  return {FlattenToMatrix(site.b, site.input(), site.attributes.Int("axis", 1))};
}

Values LowerSqueeze(const Site& site) {
  const Value x = site.input();
  const std::optional<Ints> given = site.MovedInts("axes", 1, 13);
  Ints axes = ResolveAxes(given.value_or(Iota(x.rank())), x.rank());
  if (std::erase_if(axes, [&](int64_t axis) { return x.shape()[axis] != 1; }) > 0 && given) {
    Fail("cannot squeeze axes {} of {}", ToString(*given), x.type());
  }
  return {WithoutAxes(site.b, x, axes)};
}

Values LowerUnsqueeze(const Site& site) {
  const Ints given = site.RequiredMovedInts("axes", 1, 13);
  if (std::ssize(given) > kMostRank)
    FailUnsupported("it adds {} dimensions, and the limit is {}", given.size(), kMostRank);
  Shape shape = site.input().shape();
  Ints axes = ResolveAxes(given, std::ssize(shape) + std::ssize(given));
  std::ranges::sort(axes);
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return {site.b.Reshaped(site.input(), shape)};
}

Values LowerTranspose(const Site& site) {
  return {
      TransposeOrReverse(site.b, site.input(), site.attributes.IntList("perm").value_or(Ints()))};
}

Values LowerConcat(const Site& site) {
  const int64_t axis = ResolveAxis(
      site.opset < 4 ? site.attributes.Int("axis", 1) : site.attributes.RequiredInt("axis"),
      site.input().rank());
  return {site.data.size() == 1 ? site.input() : site.b.Emit(Concat{axis}, site.all_inputs())};
}

Values LowerExpand(const Site& site) {
  const TensorType wanted = {site.input().dtype(), site.known(site.input(1)).ToInts()};
  return {site.b.Expanded(site.input(), CommonShape(Types{site.input().type(), wanted}))};
}

Values LowerTile(const Site& site) {
  const Value x = site.input();
  const Ints repeats = site.known(site.input(1)).ToInts();
  Require(std::ssize(repeats) == x.rank(), "repeats {} do not suit {}", ToString(repeats),
          x.type());
  // Each repeated axis gets a new one in front of it, which is expanded and then merged with it.
  Shape spread;
  Shape expanded;
  Shape merged;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Ints pair = {repeats[axis], x.shape()[axis]};
    if (pair[0] != 1) {
      spread.push_back(1);
      expanded.push_back(pair[0]);
    }
    spread.push_back(pair[1]);
    expanded.push_back(pair[1]);
    merged.push_back(ElementCount(pair));
  }
  return {site.b.Reshaped(site.b.Expanded(site.b.Reshaped(x, spread), expanded), merged)};
}

Values LowerDepthToSpace(const Site& site) {
  const Value x = site.input();
  const int64_t block = site.attributes.RequiredInt("blocksize");
  const int64_t area = ElementCount(Ints{block, block});
  Require(x.rank() == 4 && area > 0 && x.shape()[1] % area == 0, "cannot make blocks of {} from {}",
          block, x.type());
  const int64_t n = x.shape()[0];
  const int64_t c = x.shape()[1] / area;
  const int64_t h = x.shape()[2];
  const int64_t w = x.shape()[3];
  Builder& b = site.b;
  const Value blocks =
      site.attributes.Choice("mode", {"DCR", "CRD"}) == "DCR"
          ? b.Transposed(b.Reshaped(x, {n, block, block, c, h, w}), {0, 3, 4, 1, 5, 2})
          : b.Transposed(b.Reshaped(x, {n, c, block, block, h, w}), {0, 1, 4, 2, 5, 3});
  return {b.Reshaped(blocks, {n, c, h * block, w * block})};
}

Values LowerSpaceToDepth(const Site& site) {
  const Value x = site.input();
  const int64_t block = site.attributes.RequiredInt("blocksize");
  Require(x.rank() == 4 && block > 0 && x.shape()[2] % block == 0 && x.shape()[3] % block == 0,
          "cannot cut {} into blocks of {}", x.type(), block);
  const int64_t n = x.shape()[0];
  const int64_t c = x.shape()[1];
  const int64_t h = x.shape()[2] / block;
  const int64_t w = x.shape()[3] / block;
  const Value blocks =
      site.b.Transposed(site.b.Reshaped(x, {n, c, h, block, w, block}), {0, 3, 5, 1, 2, 4});
  return {site.b.Reshaped(blocks, {n, c * block * block, h, w})};
}

}  // namespace

std::span<const Operator> ShapeOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Concat", kMany, LowerConcat},
      {"DepthToSpace", 1, LowerDepthToSpace},
      {"Expand", 2, LowerExpand},
      {"Flatten", 1, LowerFlatten},
      {"Reshape", 2, LowerReshape},
      {"SpaceToDepth", 1, LowerSpaceToDepth},
      {"Squeeze", 2, LowerSqueeze},
      {"Tile", 2, LowerTile},
      {"Transpose", 1, LowerTranspose},
      {"Unsqueeze", 2, LowerUnsqueeze},
  });
  return kOperators;
}

}  // namespace netparity::onnx
