#pragma once

#include <cstdint>
#include <span>

#include "graph/ops/spatial.h"

namespace netparity::plain {

// Which pixel of an image each tap of each window lies on.
class Sweep {
 public:
  // Both shapes are [batch, channels, spatial...]. `windows` has a pixel for each window.
  Sweep(const Window& window, const Ints& kernel, const Shape& image, const Shape& windows);

  int64_t pixel_count() const { return pixel_count_; }
  int64_t window_count() const { return window_count_; }
  int64_t tap_count() const { return tap_count_; }

  // For each tap: its pixel, or -1 for padding.
  std::span<const int64_t> Pixels(int64_t window) const {
    return std::span(pixels_).subspan(window * tap_count_, tap_count_);
  }

 private:
  int64_t pixel_count_;
  int64_t window_count_;
  int64_t tap_count_;
  Ints pixels_;
};

}  // namespace netparity::plain
