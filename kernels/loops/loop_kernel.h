// Kernels that are our own code, and what they share.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/backend.h"

namespace netparity {

using Operands = std::span<const Operand>;

// Our own code for a step, or for a part of one.
using Loop = std::function<void(const Buffers&)>;

Kernel LoopKernel(std::string name, std::vector<std::optional<Layout>> inputs,
                  std::vector<Layout> outputs, Loop loop);

// Where the data may hold NaN or infinity, runs the loop instead of the kernel.
Kernel WithCarefulPath(Kernel kernel, Loop careful);

template <typename T>
const T* InputAs(const Buffers& buffers, size_t index) {
  return static_cast<const T*>(buffers.inputs[index]);
}
template <typename T>
T* OutputAs(const Buffers& buffers, size_t index = 0) {
  return static_cast<T*>(buffers.outputs[index]);
}
inline const float* FloatInput(const Buffers& buffers, size_t index) {
  return InputAs<float>(buffers, index);
}
inline float* FloatOutput(const Buffers& buffers, size_t index = 0) {
  return OutputAs<float>(buffers, index);
}

// For a kernel that needs no scratch.
Loop AsLoop(Kernel kernel);

// The layout itself if its last axis is innermost, and otherwise row-major.
inline Layout WithRows(const Layout& layout) {
  const int64_t rank = std::ssize(layout.order);
  return layout.order.back() == rank - 1 ? layout : Layout::RowMajor(rank);
}

// For an elementwise result: the layout of an operand as large as it, so that the most data stays
// as it is.
Layout ResultLayout(const Node& node, Operands operands);

}  // namespace netparity
