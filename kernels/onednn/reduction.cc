// oneDNN's reduction is fast only along the innermost axes, loses NaN, and sums long rows in
// float32. These loops accumulate in float64.

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/onednn/kernels.h"
#include "kernels/onednn/primitive.h"
#include "kernels/onednn/strided_loop.h"

namespace netparity::onednn {
namespace {

// Memory as [outer, length, inner], where `length` covers the axes to run along.
struct Lines {
  Layout layout;
  int64_t outer;
  int64_t length;
  int64_t inner;

  // Line i starts here, and its elements lie `inner` apart.
  int64_t Start(int64_t line) const { return (line / inner * length * inner) + (line % inner); }
};

// Keeps the layout if the axes lie together in it, and otherwise moves them innermost.
Lines LinesAlong(const Shape& shape, Layout layout, const Ints& axes) {
  const auto measure = [&] {
    const Ints strides = layout.Strides(shape);
    const int64_t length = ElementCount(Permuted(shape, axes));
    const int64_t inner = std::ranges::min(Permuted(strides, axes));
    const bool together = std::ranges::all_of(
        axes, [&](int64_t a) { return strides[a] * shape[a] <= length * inner; });
    return std::pair(together,
                     Lines{layout, ElementCount(shape) / (length * inner), length, inner});
  };
  if (!measure().first) {
    std::ranges::stable_partition(
        layout.order, [&](int64_t axis) { return std::ranges::count(axes, axis) == 0; });
  }
  return measure().second;
}

// Neighbouring lines advance together, so that each step reads a cache line.
template <typename Combine>
void ReduceLines(const Lines& lines, double first, double divisor, const Combine& combine,
                 const Buffers& buffers) {
  constexpr int64_t kWidth = 16;
  const int64_t across = (lines.inner + kWidth - 1) / kWidth;
  ParallelFor(lines.outer * across, lines.length * std::min(kWidth, lines.inner),
              [&](int64_t begin, int64_t end) {
                for (int64_t group = begin; group < end; ++group) {
                  const int64_t line = (group / across * lines.inner) + (group % across * kWidth);
                  const int64_t width = std::min(kWidth, lines.inner - (line % lines.inner));
                  const float* x = FloatInput(buffers, 0) + lines.Start(line);
                  std::array<double, kWidth> totals{};
                  totals.fill(first);
                  // A single line is read as kWidth interleaved ones.
                  const int64_t step = lines.inner == 1 ? kWidth : lines.inner;
                  for (int64_t at = 0, size = lines.length * lines.inner; at < size; at += step) {
                    const int64_t count = lines.inner == 1 ? std::min(kWidth, size - at) : width;
                    for (int64_t j = 0; j < count; ++j) totals[j] = combine(totals[j], x[at + j]);
                  }
                  for (int64_t j = 1; lines.inner == 1 && j < kWidth; ++j)
                    totals[0] = combine(totals[0], totals[j]);
                  for (int64_t j = 0; j < width; ++j)
                    FloatOutput(buffers)[line + j] = static_cast<float>(totals[j] / divisor);
                }
              });
}

// Calls body(buffers, lines, line) for each line along one axis.
template <typename Body>
Kernel PerLine(const char* name, const Node& node, const Layout& layout, int64_t axis, Body body) {
  const Lines lines = LinesAlong(node.input(0).shape(), layout, {axis});
  return LoopKernel(name, {lines.layout}, {lines.layout}, [=](const Buffers& buffers) {
    ParallelFor(lines.outer * lines.inner, lines.length, [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) body(buffers, lines, line);
    });
  });
}

}  // namespace

Kernel Prepare(const Reduce& op, const Node& node, Operands operands) {
  const Lines lines = LinesAlong(node.input(0).shape(), operands[0].layout, op.axes);
  return LoopKernel(
      "loop:reduce", {lines.layout}, {lines.layout},
      [kind = op.kind, lines](const Buffers& buffers) {
        if (kind == ReduceKind::kMax) {
          ReduceLines(
              lines, -INFINITY, 1,
              [](double a, double b) { return b > a || std::isnan(b) ? b : a; }, buffers);
        } else if (kind == ReduceKind::kMin) {
          ReduceLines(
              lines, INFINITY, 1, [](double a, double b) { return b < a || std::isnan(b) ? b : a; },
              buffers);
        } else {
          ReduceLines(lines, 0, kind == ReduceKind::kMean ? static_cast<double>(lines.length) : 1,
                      std::plus<>(), buffers);
        }
      });
}

Kernel Prepare(const ArgMax& op, const Node& node, Operands operands) {
  return PerLine(
      "loop:argmax", node, operands[0].layout, op.axis,
      [](const Buffers& buffers, const Lines& lines, int64_t line) {
        const float* x = FloatInput(buffers, 0) + lines.Start(line);
        int64_t best = 0;
        for (int64_t i = 1; i < lines.length && !std::isnan(x[best * lines.inner]); ++i) {
          if (x[i * lines.inner] > x[best * lines.inner] || std::isnan(x[i * lines.inner]))
            best = i;
        }
        static_cast<int64_t*>(buffers.outputs[0])[line] = best;
      });
}

Kernel Prepare(const CumSum& op, const Node& node, Operands operands) {
  return PerLine("loop:cumsum", node, operands[0].layout, op.axis,
                 [](const Buffers& buffers, const Lines& lines, int64_t line) {
                   double total = 0;
                   for (int64_t i = 0, at = lines.Start(line); i < lines.length;
                        ++i, at += lines.inner) {
                     total += FloatInput(buffers, 0)[at];
                     FloatOutput(buffers)[at] = static_cast<float>(total);
                   }
                 });
}

}  // namespace netparity::onednn
