// Reading an image between its pixels: each sample is a weighted sum of a few of them.
#pragma once

#include "graph/builder.h"

namespace netparity::onnx {

// Both are [..., taps], and the leading axes broadcast.
struct Taps {
  Value pixels;
  Value weights;
};

enum class Interpolation : std::uint8_t { kNearest, kLinear, kCubic };

// Along one axis, for `coordinates` [...]. The pixels are floats, and may lie outside the image.
Taps TapsAround(Builder& b, Value coordinates, Interpolation interpolation);

// These give i64 pixels inside the image. One outside it reads 0, or the nearest edge.
Taps ZeroOutside(Builder& b, const Taps& taps, int64_t extent);
Taps EdgeOutside(Builder& b, const Taps& taps, int64_t extent);

// Each pair of a tap along the axes so far and one along the next axis.
Taps Crossed(Builder& b, const Taps& outer, const Taps& inner, int64_t inner_extent);

// [..., channels] from `images` [count, channels, spatial...]. `which` is the i64 number of each
// sample's image, and broadcasts to the pixels.
Value Sampled(Builder& b, Value images, Value which, const Taps& taps);

}  // namespace netparity::onnx
