#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/loops/strided_loop.h"
#include "kernels/plain/kernels.h"

namespace netparity::plain {
namespace {

// Puts the indices of the winners first. The values lie `stride` apart.
template <typename T>
void Rank(const TopK& op, const T* values, int64_t stride, Ints& order) {
  const auto is_less = [](T a, T b) { return a < b || (std::isnan(b) && !std::isnan(a)); };
  const auto comes_first = [&](int64_t i, int64_t j) {
    const T a = values[(op.ascends ? i : j) * stride];
    const T b = values[(op.ascends ? j : i) * stride];
    return is_less(a, b) || (i < j && !is_less(b, a));
  };
  std::iota(order.begin(), order.end(), 0);
  if constexpr (std::is_same_v<T, bool>) {
    std::ranges::stable_partition(order,
                                  [&](int64_t i) { return values[i * stride] != op.ascends; });
  } else {
    std::ranges::nth_element(order, order.begin() + op.count, comes_first);
    std::sort(order.begin(), order.begin() + op.count, comes_first);
  }
}

using Box = std::array<double, 4>;

bool Overlap(const Box& a, const Box& b, double threshold) {
  const double height = std::min(a[2], b[2]) - std::max(a[0], b[0]);
  if (height <= 0) return false;
  const double width = std::min(a[3], b[3]) - std::max(a[1], b[1]);
  const auto area = [](const Box& box) { return (box[2] - box[0]) * (box[3] - box[1]); };
  const double shared = height * width;
  return width > 0 && static_cast<float>(shared / (area(a) + area(b) - shared)) > threshold;
}

template <typename T>
void SuppressGroup(const Suppress& op, int64_t first, int64_t count, const Buffers& buffers) {
  const double threshold = *InputAs<T>(buffers, 2);
  std::vector<Box> kept;
  for (int64_t i = first; i < first + count; ++i) {
    Box box{};
    std::copy_n(InputAs<T>(buffers, 0) + (4 * i), 4, box.begin());
    const auto hides = [&](const Box& other) { return Overlap(other, box, threshold); };
    const bool keeps = InputAs<bool>(buffers, 1)[i] && std::ssize(kept) < op.most &&
                       std::ranges::none_of(kept, hides);
    OutputAs<bool>(buffers)[i] = keeps;
    if (keeps) kept.push_back(box);
  }
}

}  // namespace

Kernel Prepare(const TopK& op, const Node& node, Operands /*operands*/) {
  const Shape& shape = node.input(0).shape();
  const int64_t length = shape[op.axis];
  const int64_t inner = ElementCount(shape, op.axis + 1, std::ssize(shape));
  const int64_t lines = ElementCount(shape) / length;
  return DispatchDType(node.input(0).dtype(), [&]<typename T> {
    return LoopKernel(
        "loop:top_k", RowMajorInputs(node), RowMajorOutputs(node), [=](const Buffers& buffers) {
          ParallelFor(lines, 8 * length, [&](int64_t begin, int64_t end) {
            Ints order(length);
            for (int64_t line = begin; line < end; ++line) {
              const int64_t outer = line / inner * inner;
              Rank(op, InputAs<T>(buffers, 0) + (outer * length) + (line % inner), inner, order);
              int64_t* to = OutputAs<int64_t>(buffers) + (outer * op.count) + (line % inner);
              for (int64_t i = 0; i < op.count; ++i) to[i * inner] = order[i];
            }
          });
        });
  });
}

Kernel Prepare(const Suppress& op, const Node& node, Operands /*operands*/) {
  const int64_t groups = node.output().shape()[0];
  const int64_t count = node.output().shape()[1];
  return DispatchFloat(node.input(0).dtype(), [&]<typename T> {
    return LoopKernel("loop:suppress", RowMajorInputs(node), RowMajorOutputs(node),
                      [=](const Buffers& buffers) {
                        ParallelFor(groups, 64 * count, [&](int64_t begin, int64_t end) {
                          for (int64_t group = begin; group < end; ++group)
                            SuppressGroup<T>(op, group * count, count, buffers);
                        });
                      });
  });
}

}  // namespace netparity::plain
