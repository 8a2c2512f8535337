#include "kernels/layout.h"

#include <gtest/gtest.h>

#include <numeric>

#include "graph/tensor.h"
#include "graph/testing/property.h"

namespace netparity::test {
namespace {

// Where each element lies, in row-major order of the elements.
Ints Offsets(const Shape& shape, const Layout& layout) {
  const Ints strides = layout.Strides(shape);
  Ints offsets(ElementCount(shape));
  for (int64_t i = 0; i < std::ssize(offsets); ++i) {
    offsets[i] = Offset(Coordinates(i, shape), strides);
  }
  return offsets;
}

TEST(LayoutTest, SameAsMeansTheSameOffsets) {
  ForAll(500, [] {
    const Shape shape = PickInts(Pick(0, 4), 1, 3);
    const Layout a = {PickPermutation(std::ssize(shape))};
    const Layout b = {PickPermutation(std::ssize(shape))};
    Expect(a.SameAs(b, shape) == (Offsets(shape, a) == Offsets(shape, b)), ToString(shape));
  });
}

TEST(LayoutTest, AReshapedViewKeepsEveryElementInPlace) {
  ForAll(2000, [] {
    const Shape from = PickInts(Pick(1, 4), 1, 6);
    Shape to;
    for (int64_t rest = ElementCount(from); rest > 1 && to.size() < 6; rest /= to.back()) {
      to.push_back(std::gcd(rest, Pick(1, 24)));
    }
    to.push_back(ElementCount(from) / ElementCount(to));
    const Layout layout = {PickPermutation(std::ssize(from))};
    const std::optional<Layout> view = layout.AfterReshape(from, to);
    Expect(!view || Offsets(to, *view) == Offsets(from, layout), ToString(from) + ToString(to));
  });
}

TEST(LayoutTest, ChannelsLastSurvivesMergingPixelsButNotChannels) {
  const Layout layout = Layout::ChannelsLast(4);
  EXPECT_EQ(layout.AfterReshape({2, 6, 4, 5}, {2, 6, 20}), Layout::ChannelsLast(3));
  EXPECT_EQ(layout.AfterReshape({2, 6, 4, 5}, {2, 120}), std::nullopt);
  EXPECT_EQ(layout.AfterReshape({2, 6, 1, 1}, {2, 6}), Layout::RowMajor(2));
  EXPECT_EQ(layout.AfterTranspose({0, 2, 3, 1}), Layout::RowMajor(4));
}

}  // namespace
}  // namespace netparity::test
