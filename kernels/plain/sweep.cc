#include "kernels/plain/sweep.h"

#include <vector>

#include "graph/support/limits.h"
#include "graph/tensor.h"

namespace netparity::plain {
namespace {

int64_t TappedPixel(const Window& window, const Shape& image, const Ints& pixel, const Ints& tap) {
  int64_t index = 0;
  for (size_t axis = 0; axis < image.size(); ++axis) {
    const int64_t position = window.Position(axis, pixel[axis], tap[axis]);
    if (position < 0 || position >= image[axis]) return -1;
    index = (index * image[axis]) + position;
  }
  return index;
}

}  // namespace

Sweep::Sweep(const Window& window, const Ints& kernel, const Shape& image, const Shape& windows)
    : pixel_count_(ElementCount(SpatialExtents(image))),
      window_count_(ElementCount(SpatialExtents(windows))),
      tap_count_(ElementCount(kernel)) {
  RequireRoom(
      static_cast<double>(window_count_ + 8) * static_cast<double>(tap_count_) * sizeof(int64_t),
      "its windows");
  std::vector<Ints> taps(tap_count_);
  for (int64_t tap = 0; tap < tap_count_; ++tap) taps[tap] = Coordinates(tap, kernel);
  const Shape extents = SpatialExtents(image);
  pixels_.reserve(window_count_ * tap_count_);
  for (int64_t index = 0; index < window_count_; ++index) {
    const Ints pixel = Coordinates(index, SpatialExtents(windows));
    for (const Ints& tap : taps) pixels_.push_back(TappedPixel(window, extents, pixel, tap));
  }
}

}  // namespace netparity::plain
