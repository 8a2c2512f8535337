// The windows of convolutions, pools and their kin.
#pragma once

#include "formats/onnx/operators/operators.h"

namespace netparity::onnx {

struct Geometry {
  Ints image;
  Ints kernel;
  Window window;
  std::string auto_pad;

  // How many windows there are along each axis.
  Ints Places() const;
  // [taps, windows]: the pixel that each tap of each window lies on, or -1 for padding.
  Tensor TappedPixels() const;

  bool pads_to_same() const { return auto_pad.starts_with("SAME"); }

  // An odd total leaves its extra element at the end only for SAME_UPPER.
  void SplitPadding(size_t axis, int64_t total) {
    window.pads_begin[axis] = auto_pad == "SAME_UPPER" ? total / 2 : total - (total / 2);
    window.pads_end[axis] = total - window.pads_begin[axis];
  }
};

// From the node's attributes.
Geometry ReadGeometry(const Site& site, const Ints& image, Ints kernel);
// For an image in input 0, and weights in input 1 if the node has any.
Geometry ReadGeometry(const Site& site);
// The same, with the padding that auto_pad asks for.
Geometry SlidingGeometry(const Site& site);

}  // namespace netparity::onnx
