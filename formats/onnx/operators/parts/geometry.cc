#include "formats/onnx/operators/parts/geometry.h"

#include <algorithm>

#include "graph/error.h"

namespace netparity::onnx {

Ints Geometry::Places() const {
  Ints places;
  for (size_t axis = 0; axis < image.size(); ++axis) {
    const int64_t room = image[axis] + window.pads_begin[axis] + window.pads_end[axis] -
                         window.Reach(axis, kernel[axis]);
    Require(room >= 0, "a window of {} does not fit an image of {}", ToString(kernel),
            ToString(image));
    places.push_back((room / window.strides[axis]) + 1);
  }
  return places;
}

Tensor Geometry::TappedPixels() const {
  const Ints places = Places();
  Tensor pixels(TensorType{DType::kI64, {ElementCount(kernel), ElementCount(places)}});
  auto next = pixels.mutable_values<int64_t>().begin();
  for (int64_t tap_index = 0; tap_index < pixels.shape()[0]; ++tap_index) {
    const Ints tap = Coordinates(tap_index, kernel);
    for (int64_t place_index = 0; place_index < pixels.shape()[1]; ++place_index) {
      const Ints place = Coordinates(place_index, places);
      int64_t pixel = 0;
      for (size_t axis = 0; axis < image.size() && pixel >= 0; ++axis) {
        const int64_t position = window.Position(axis, place[axis], tap[axis]);
        pixel = 0 <= position && position < image[axis] ? (pixel * image[axis]) + position : -1;
      }
      *next++ = pixel;
    }
  }
  return pixels;
}

Geometry ReadGeometry(const Site& site) {
  Attributes& attributes = site.attributes;
  const Value x = site.input();
  RequireRankAtLeast(x.type(), 3);
  if (x.rank() > 5) FailUnsupported("at most 3 spatial dimensions are supported, got {}", x.type());
  Ints kernel = attributes.IntList("kernel_shape").value_or(Ints());
  if (const std::optional<Value> weights = site.optional_input(1)) {
    RequireRankAtLeast(weights->type(), 3);
    Require(kernel.empty() || kernel == SpatialExtents(weights->shape()),
            "kernel_shape {} does not match the weights {}", ToString(kernel), weights->type());
    kernel = SpatialExtents(weights->shape());
  }
  Require(std::ssize(kernel) == x.rank() - 2, "kernel_shape {} does not suit the input {}",
          ToString(kernel), x.type());
  return ReadGeometry(site, SpatialExtents(x.shape()), kernel);
}

Geometry ReadGeometry(const Site& site, const Ints& image, Ints kernel) {
  Attributes& attributes = site.attributes;
  Require(kernel.size() == image.size() && !kernel.empty(),
          "a window of {} does not suit an image of {}", ToString(kernel), ToString(image));
  ElementCount(image);
  const Ints pads = attributes.IntList("pads").value_or(Ints());
  const auto middle = pads.begin() + (std::ssize(pads) / 2);
  Geometry geometry = {.image = image,
                       .kernel = std::move(kernel),
                       .window = {.strides = attributes.IntList("strides").value_or(Ints()),
                                  .dilations = attributes.IntList("dilations").value_or(Ints()),
                                  .pads_begin = {pads.begin(), middle},
                                  .pads_end = {middle, pads.end()}},
                       .auto_pad = attributes.Choice(
                           "auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"})};
  if (geometry.pads_to_same() || geometry.auto_pad == "VALID") {  // It overrides any pads.
    geometry.window.pads_begin.clear();
    geometry.window.pads_end.clear();
  }
  geometry.window.FillDefaults(std::ssize(image));
  geometry.window.Check(geometry.kernel);
  return geometry;
}

Geometry SlidingGeometry(const Site& site) {
  Geometry geometry = ReadGeometry(site);
  for (size_t axis = 0; geometry.pads_to_same() && axis < geometry.kernel.size(); ++axis) {
    const int64_t stride = geometry.window.strides[axis];
    const int64_t last_start = (geometry.image[axis] - 1) / stride * stride;
    const int64_t total =
        last_start + geometry.window.Reach(axis, geometry.kernel[axis]) - geometry.image[axis];
    if (total < -1)
      site.note("SAME padding comes out negative and is taken as 0, where ONNX Runtime crops");
    geometry.SplitPadding(axis, std::max<int64_t>(total, 0));
  }
  return geometry;
}

}  // namespace netparity::onnx
