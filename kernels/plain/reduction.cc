#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>

#include "kernels/loops/strided_loop.h"
#include "kernels/plain/kernels.h"

namespace netparity::plain {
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

template <typename T>
using Total = std::conditional_t<std::is_floating_point_v<T>, double, int64_t>;

double Sum(double a, double b) { return a + b; }
// Wraps around on overflow.
int64_t Sum(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

double Product(double a, double b) { return a * b; }
int64_t Product(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

// What a reduction starts from.
template <typename T>
Total<T> Neutral(ReduceKind kind) {
  using Limits = std::numeric_limits<T>;
  if (kind == ReduceKind::kMax)
    return Limits::has_infinity ? -static_cast<Total<T>>(Limits::infinity())
                                : static_cast<Total<T>>(Limits::lowest());
  if (kind == ReduceKind::kMin)
    return static_cast<Total<T>>(Limits::has_infinity ? Limits::infinity() : Limits::max());
  return kind == ReduceKind::kProduct ? 1 : 0;
}

// Neighbouring lines advance together, so that each step reads a cache line.
template <typename T, typename Combine>
void ReduceLines(const Lines& lines, Total<T> first, Total<T> divisor, const Combine& combine,
                 const Buffers& buffers) {
  constexpr int64_t kWidth = 16;
  const int64_t across = (lines.inner + kWidth - 1) / kWidth;
  ParallelFor(lines.outer * across, lines.length * std::min(kWidth, lines.inner),
              [&](int64_t begin, int64_t end) {
                for (int64_t group = begin; group < end; ++group) {
                  const int64_t line = (group / across * lines.inner) + (group % across * kWidth);
                  const int64_t width = std::min(kWidth, lines.inner - (line % lines.inner));
                  const T* x = InputAs<T>(buffers, 0) + lines.Start(line);
                  std::array<Total<T>, kWidth> totals{};
                  totals.fill(first);
                  // A single line is read as kWidth interleaved ones.
                  const int64_t step = lines.inner == 1 ? kWidth : lines.inner;
                  for (int64_t at = 0, size = lines.length * lines.inner; at < size; at += step) {
                    const int64_t count = lines.inner == 1 ? std::min(kWidth, size - at) : width;
                    for (int64_t j = 0; j < count; ++j)
                      totals[j] = combine(totals[j], static_cast<Total<T>>(x[at + j]));
                  }
                  for (int64_t j = 1; lines.inner == 1 && j < kWidth; ++j)
                    totals[0] = combine(totals[0], totals[j]);
                  for (int64_t j = 0; j < width; ++j)
                    OutputAs<T>(buffers)[line + j] = static_cast<T>(totals[j] / divisor);
                }
              });
}

template <typename T>
void ReduceAll(ReduceKind kind, const Lines& lines, const Buffers& buffers) {
  using U = Total<T>;
  const U first = Neutral<T>(kind);
  if (kind == ReduceKind::kMax) {
    ReduceLines<T>(
        lines, first, 1, [](U a, U b) { return b > a || std::isnan(b) ? b : a; }, buffers);
  } else if (kind == ReduceKind::kMin) {
    ReduceLines<T>(
        lines, first, 1, [](U a, U b) { return b < a || std::isnan(b) ? b : a; }, buffers);
  } else if (kind == ReduceKind::kProduct) {
    ReduceLines<T>(lines, first, 1, [](U a, U b) { return Product(a, b); }, buffers);
  } else {
    ReduceLines<T>(
        lines, first, static_cast<U>(kind == ReduceKind::kMean ? lines.length : 1),
        [](U a, U b) { return Sum(a, b); }, buffers);
  }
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
  const bool is_empty = node.input(0).type().element_count() == 0;
  const Lines lines = is_empty
                          ? Lines{operands[0].layout, node.output().type().element_count(), 0, 1}
                          : LinesAlong(node.input(0).shape(), operands[0].layout, op.axes);
  Kernel kernel = DispatchDType(node.output().dtype(), [&]<typename T> {
    return LoopKernel("loop:reduce", {lines.layout}, {lines.layout},
                      std::bind_front(ReduceAll<T>, op.kind, lines));
  });
  kernel.keeps_finite = !is_empty && op.kind != ReduceKind::kProduct;
  return kernel;
}

Kernel Prepare(const ArgMax& op, const Node& node, Operands operands) {
  return DispatchDType(node.input(0).dtype(), [&]<typename T> {
    return PerLine(
        "loop:argmax", node, operands[0].layout, op.axis,
        [](const Buffers& buffers, const Lines& lines, int64_t line) {
          const T* x = InputAs<T>(buffers, 0) + lines.Start(line);
          int64_t best = 0;
          for (int64_t i = 1; i < lines.length && !std::isnan(x[best * lines.inner]); ++i) {
            if (x[i * lines.inner] > x[best * lines.inner] || std::isnan(x[i * lines.inner]))
              best = i;
          }
          OutputAs<int64_t>(buffers)[line] = best;
        });
  });
}

Kernel Prepare(const CumSum& op, const Node& node, Operands operands) {
  return DispatchDType(node.input(0).dtype(), [&]<typename T> {
    return PerLine("loop:cumsum", node, operands[0].layout, op.axis,
                   [op](const Buffers& buffers, const Lines& lines, int64_t line) {
                     Total<T> total = op.multiplies ? 1 : 0;
                     for (int64_t i = 0, at = lines.Start(line); i < lines.length;
                          ++i, at += lines.inner) {
                       const auto next = static_cast<Total<T>>(InputAs<T>(buffers, 0)[at]);
                       total = op.multiplies ? Product(total, next) : Sum(total, next);
                       OutputAs<T>(buffers)[at] = static_cast<T>(total);
                     }
                   });
  });
}

}  // namespace netparity::plain
