#include <algorithm>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <vector>

#include "kernels/loops/strided_loop.h"
#include "kernels/plain/kernels.h"

namespace netparity::plain {
namespace {

// For each matrix of the result, the index of the operand's that it takes.
Ints MatrixIndices(const Shape& operand, const Shape& batch) {
  const Shape own(operand.begin(), operand.end() - 2);
  const Ints strides = BroadcastStrides(own, Layout::RowMajor(std::ssize(own)), std::ssize(batch));
  Ints indices = Iota(ElementCount(batch));
  for (int64_t& index : indices) index = Offset(Coordinates(index, batch), strides);
  return indices;
}

struct Problem {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  Ints lefts;
  Ints rights;
};

template <typename T>
void Multiply(const Problem& p, const Buffers& buffers) {
  // Unsigned sums wrap around.
  using Total = std::conditional_t<std::is_floating_point_v<T>, double, uint64_t>;
  ParallelFor(std::ssize(p.lefts) * p.rows, p.depth * p.columns, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const T* a =
          InputAs<T>(buffers, 0) + (((p.lefts[row / p.rows] * p.rows) + (row % p.rows)) * p.depth);
      const T* b = InputAs<T>(buffers, 1) + (p.rights[row / p.rows] * p.depth * p.columns);
      std::vector<Total> sums(p.columns);
      for (int64_t k = 0; k < p.depth; ++k, b += p.columns) {
        const auto factor = static_cast<Total>(a[k]);
        for (int64_t j = 0; j < p.columns; ++j) sums[j] += factor * static_cast<Total>(b[j]);
      }
      std::ranges::transform(sums, OutputAs<T>(buffers) + (row * p.columns),
                             [](Total sum) { return static_cast<T>(sum); });
    }
  });
}

}  // namespace

Kernel Prepare(const MatMul& /*op*/, const Node& node, Operands /*operands*/) {
  const Shape& result = node.output().shape();
  const Shape batch(result.begin(), result.end() - 2);
  const Problem problem = {result[batch.size()], node.input(0).shape().back(), result.back(),
                           MatrixIndices(node.input(0).shape(), batch),
                           MatrixIndices(node.input(1).shape(), batch)};
  return DispatchDType(node.output().dtype(), [&]<typename T> {
    return LoopKernel("loop:product", RowMajorInputs(node), RowMajorOutputs(node),
                      std::bind_front(Multiply<T>, problem));
  });
}

}  // namespace netparity::plain
