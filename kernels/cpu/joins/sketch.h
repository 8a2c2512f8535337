// What a kernel tells of itself, so that it can be joined with its neighbours.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kernels/loops/loop_kernel.h"
#include "kernels/simd/layers/convolution.h"

namespace netparity::cpu {

// A kernel that can give its result a few lines at a time. Memory is images, which are lines.
struct LineWork {
  struct Side {
    int64_t height = 1;
    int64_t line_floats;
  };

  int64_t images = 1;
  // The input that it reads by lines, and may read no other part of. It may read the others
  // anywhere.
  size_t input = 0;
  Side in;
  Side out;
  // If not, it has its own order for that input, and can only come first.
  bool reads_lines = true;
  // Line i of an image reads `reach` lines from i * stride - pad on.
  int64_t reach = 1;
  int64_t stride = 1;
  int64_t pad = 0;
  size_t weight_bytes = 0;
  size_t scratch_bytes = 0;
  // Lines [first, end) of all images, on the calling thread.
  std::function<void(const Buffers& buffers, int64_t first, int64_t end)> run;
};

// A convolution that can read its image in parts, from where they lie.
using PartReader = std::function<void(const Buffers& buffers, std::span<const simd::ImagePart>)>;

struct Sketch {
  std::optional<LineWork> lines;
  PartReader read_parts;
  // Of a kernel that is this and nothing else.
  simd::ActivationLoop activation;
  // Runs the kernel, with an activation of its result.
  std::function<void(const Buffers& buffers, const simd::ActivationLoop&)> run_activated;
  // Whether it only moves the values of an image, as its node says.
  bool moves = false;
  // Of such a Gather.
  Ints indices;
};

inline Kernel WithSketch(Kernel kernel, Sketch sketch) {
  kernel.sketch = std::make_shared<const Sketch>(std::move(sketch));
  return kernel;
}

// Null for a step that cannot be joined.
inline const Sketch* SketchOf(const Step& step) {
  const auto* sketch = std::any_cast<std::shared_ptr<const Sketch>>(&step.kernel.sketch);
  return sketch != nullptr && step.kernel.keeps_finite && !step.has_non_finite_constant
             ? sketch->get()
             : nullptr;
}

}  // namespace netparity::cpu
