// Each kernel checks its indices first, so that an error always names the first bad one.

#include <cstring>
#include <limits>

#include "kernels/loops/strided_loop.h"
#include "kernels/plain/kernels.h"
#include "kernels/plain/scalar_math.h"

namespace netparity::plain {
namespace {

// Input 1, row-major. Index i points into a dimension of extents[i % extents.size()].
class Indices {
 public:
  Indices(const Node& node, Ints extents)
      : wide_(node.input(1).dtype() == DType::kI64),
        count_(node.input(1).type().element_count()),
        extents_(std::move(extents)) {}

  int64_t count() const { return count_; }

  void Check(const Buffers& buffers) const {
    for (int64_t i = 0; i < count_; ++i) ResolveIndex(Raw(buffers, i), Extent(i));
  }

  int64_t At(const Buffers& buffers, int64_t i) const {
    const int64_t index = Raw(buffers, i);
    return index < 0 ? index + Extent(i) : index;
  }

 private:
  int64_t Extent(int64_t i) const {
    return extents_[extents_.size() == 1 ? 0 : i % extents_.size()];
  }
  int64_t Raw(const Buffers& buffers, int64_t i) const {
    return wide_ ? static_cast<const int64_t*>(buffers.inputs[1])[i]
                 : static_cast<const int32_t*>(buffers.inputs[1])[i];
  }

  bool wide_;
  int64_t count_;
  Ints extents_;
};

// Copies block `from` of input 0 to block `to` of the output.
void CopyBlock(const Buffers& buffers, int64_t from, int64_t to, size_t bytes) {
  std::memcpy(static_cast<std::byte*>(buffers.outputs[0]) + (to * bytes),
              static_cast<const std::byte*>(buffers.inputs[0]) + (from * bytes), bytes);
}

// Block i of the result, of `size` elements, is block source(buffers, i) of x.
template <typename Source>
Kernel BlockGather(const Node& node, const Layout& in, const Layout& out, const Indices& indices,
                   int64_t size, Source source) {
  const int64_t count = node.output().type().element_count() / size;
  const size_t bytes = size * ByteSize(node.output().dtype());
  return LoopKernel("loop:gather", {in, Layout::RowMajor(node.input(1).rank())}, {out},
                    [=](const Buffers& buffers) {
                      indices.Check(buffers);
                      ParallelFor(count, size, [&](int64_t begin, int64_t end) {
                        for (int64_t i = begin; i < end; ++i)
                          CopyBlock(buffers, source(buffers, i), i, bytes);
                      });
                    });
}

// Constant indices that mostly count up, as those of mirrored padding do, are copied in runs.
std::optional<Kernel> GatherByRuns(const Node& node, const Layout& layout, int64_t axis,
                                   const Ints& indices) {
  struct Run {
    int64_t from;
    int64_t to;
    int64_t count;
  };
  constexpr int64_t kLongest = 16;
  const int64_t extent = node.input(0).shape()[axis];
  const int64_t count = std::ssize(indices);
  std::vector<Run> runs;
  for (int64_t i = 0; i < count; ++i) {
    if (indices[i] < 0 || indices[i] >= extent) return std::nullopt;
    if (i == 0 || indices[i] != indices[i - 1] + 1 || runs.back().count == kLongest)
      runs.push_back({indices[i], i, 0});
    ++runs.back().count;
  }
  if (2 * std::ssize(runs) > count) return std::nullopt;
  const int64_t size = layout.Strides(node.input(0).shape())[axis];
  const size_t bytes = size * ByteSize(node.output().dtype());
  const int64_t outer = node.output().type().element_count() / (count * size);
  return LoopKernel(
      "loop:gather_runs", {layout, std::nullopt}, {layout}, [=](const Buffers& buffers) {
        ParallelFor(outer * std::ssize(runs), size * count / std::ssize(runs),
                    [&](int64_t begin, int64_t end) {
                      for (int64_t i = begin; i < end; ++i) {
                        const int64_t line = i / std::ssize(runs);
                        const Run& run = runs[i % runs.size()];
                        std::memcpy(
                            OutputAs<std::byte>(buffers) + (((line * count) + run.to) * bytes),
                            InputAs<std::byte>(buffers, 0) + (((line * extent) + run.from) * bytes),
                            run.count * bytes);
                      }
                    });
      });
}

// Floats are combined in float64.
template <typename T>
void CombineRows(ScatterKind kind, const Indices& indices, int64_t size, int64_t width,
                 const Buffers& buffers) {
  using enum BinaryKind;
  const Binary step = {std::array{kAdd, kAdd, kMul, kMax, kMin}.at(static_cast<size_t>(kind))};
  using Total = std::conditional_t<std::is_floating_point_v<T>, double, int64_t>;
  std::vector<Total> totals(InputAs<T>(buffers, 0), InputAs<T>(buffers, 0) + size);
  for (int64_t row = 0; row < indices.count(); ++row) {
    Total* to = totals.data() + (indices.At(buffers, row) * width);
    for (int64_t i = 0; i < width; ++i) {
      const auto update = static_cast<Total>(InputAs<T>(buffers, 2)[(row * width) + i]);
      if constexpr (std::is_floating_point_v<T>) {
        to[i] = Apply(step, to[i], update);
      } else {
        to[i] = ApplyToIntegers(step.kind, to[i], update, INT64_MIN);
      }
    }
  }
  std::ranges::transform(totals, OutputAs<T>(buffers),
                         [](Total total) { return static_cast<T>(total); });
}

template <typename T>
void BlendRows(const Indices& indices, int64_t taps, int64_t width, const Buffers& buffers) {
  indices.Check(buffers);
  ParallelFor(indices.count() / taps, taps * width, [&](int64_t begin, int64_t end) {
    std::vector<double> sums(width);
    for (int64_t row = begin; row < end; ++row) {
      std::ranges::fill(sums, 0);
      for (int64_t tap = row * taps; tap < (row + 1) * taps; ++tap) {
        const double weight = InputAs<T>(buffers, 2)[tap];
        const T* from = InputAs<T>(buffers, 0) + (indices.At(buffers, tap) * width);
        for (int64_t i = 0; i < width; ++i) sums[i] += weight * from[i];
      }
      std::ranges::copy(sums, OutputAs<T>(buffers) + (row * width));
    }
  });
}

}  // namespace

Kernel Prepare(const Gather& op, const Node& node, Operands operands) {
  // A vector of indices keeps the axes, and so the layout.
  const Value x = node.input(0);
  const bool keeps_axes = node.input(1).rank() == 1;
  const Layout in = keeps_axes ? operands[0].layout : Layout::RowMajor(x.rank());
  if (const std::optional<Tensor>& picks = operands[1].constant; picks && keeps_axes) {
    if (std::optional<Kernel> kernel = GatherByRuns(node, in, op.axis, picks->ToInts()))
      return *std::move(kernel);
  }
  const int64_t extent = x.shape()[op.axis];
  const Indices indices(node, {extent});
  return BlockGather(node, in, keeps_axes ? in : Layout::RowMajor(node.output().rank()), indices,
                     in.Strides(x.shape())[op.axis], [=](const Buffers& buffers, int64_t i) {
                       return (i / indices.count() * extent) +
                              indices.At(buffers, i % indices.count());
                     });
}

Kernel Prepare(const GatherElements& op, const Node& node, Operands operands) {
  const Shape& x = node.input(0).shape();
  const Shape& shape = node.output().shape();
  const Layout out = Layout::RowMajor(node.output().rank());
  Ints strides = operands[0].layout.Strides(x);
  const int64_t along = std::exchange(strides[op.axis], 0);
  return LoopKernel("loop:gather", {operands[0].layout, out}, {out},
                    [indices = Indices(node, {x[op.axis]}),
                     loop = StridedLoop(shape, out, {out.Strides(shape), strides}), along,
                     bytes = ByteSize(node.output().dtype())](const Buffers& buffers) {
                      indices.Check(buffers);
                      loop.ForEachElement([&](const StridedLoop::Offsets& at) {
                        CopyBlock(buffers, at[1] + (indices.At(buffers, at[0]) * along), at[0],
                                  bytes);
                      });
                    });
}

Kernel Prepare(const GatherNd& op, const Node& node, Operands /*operands*/) {
  const Value x = node.input(0);
  const int64_t depth = node.input(1).shape().back();
  const Ints extents(x.shape().begin() + op.batch_axes, x.shape().begin() + op.batch_axes + depth);
  const int64_t rows_in_batch =
      ElementCount(node.input(1).shape(), op.batch_axes, node.input(1).rank() - 1);
  const Indices indices(node, extents);
  return BlockGather(node, Layout::RowMajor(x.rank()), Layout::RowMajor(node.output().rank()),
                     indices, ElementCount(x.shape(), op.batch_axes + depth, x.rank()),
                     [=](const Buffers& buffers, int64_t row) {
                       int64_t block = row / rows_in_batch;
                       for (int64_t i = 0; i < depth; ++i)
                         block = (block * extents[i]) + indices.At(buffers, (row * depth) + i);
                       return block;
                     });
}

Kernel Prepare(const Scatter& op, const Node& node, Operands /*operands*/) {
  const TensorType& type = node.output().type();
  const int64_t size = type.element_count();
  const int64_t width = type.shape[1];
  const Indices indices(node, {type.shape[0]});
  Kernel kernel = DispatchDType(type.dtype, [&]<typename T> {
    return LoopKernel("loop:scatter", RowMajorInputs(node), RowMajorOutputs(node),
                      [=](const Buffers& buffers) {
                        indices.Check(buffers);
                        if (op.kind != ScatterKind::kAssign) {
                          CombineRows<T>(op.kind, indices, size, width, buffers);
                          return;
                        }
                        T* result = OutputAs<T>(buffers);
                        std::copy_n(InputAs<T>(buffers, 0), size, result);
                        for (int64_t row = 0; row < indices.count(); ++row)
                          std::copy_n(InputAs<T>(buffers, 2) + (row * width), width,
                                      result + (indices.At(buffers, row) * width));
                      });
  });
  kernel.keeps_finite = op.kind != ScatterKind::kMul;
  return kernel;
}

Kernel Prepare(const Blend& /*op*/, const Node& node, Operands /*operands*/) {
  const Shape& table = node.input(0).shape();
  return DispatchFloat(node.output().dtype(), [&]<typename T> {
    return LoopKernel("loop:blend", RowMajorInputs(node), RowMajorOutputs(node),
                      std::bind_front(BlendRows<T>, Indices(node, {table[0]}),
                                      node.input(1).shape()[1], table[1]));
  });
}

}  // namespace netparity::plain
