#include <algorithm>
#include <cstring>

#include "kernels/loops/strided_loop.h"
#include "kernels/plain/kernels.h"

namespace netparity::plain {
namespace {

Kernel View(const Layout& in, const Layout& out) {
  return {.name = "view", .input_layouts = {in}, .output_layouts = {out}};
}

// Elements of a tensor, `strides` apart from element `start` on.
struct Region {
  Ints strides;
  int64_t start = 0;
};

// Copies a region of one input into a region of the output.
Loop CopyLoop(const TensorType& type, const Layout& order, size_t input, const Region& from,
              const Region& to) {
  if (type.element_count() == 0) return [](const Buffers& /*buffers*/) {};
  const StridedLoop loop(type.shape, order, {to.strides, from.strides});
  return DispatchDType(type.dtype, [&]<typename T>() -> Loop {
    return [loop, input, from_start = from.start, to_start = to.start](const Buffers& buffers) {
      const StridedLoop::Offsets step = loop.inner().strides;
      loop.ForEachRun([&](const StridedLoop::Offsets& at, int64_t length) {
        T* target = static_cast<T*>(buffers.outputs[0]) + to_start + at[0];
        const T* source = static_cast<const T*>(buffers.inputs[input]) + from_start + at[1];
        if (step[0] == 1 && step[1] == 1) {
          std::copy_n(source, length, target);
        } else {
          for (int64_t i = 0; i < length; ++i) target[i * step[0]] = source[i * step[1]];
        }
      });
    };
  });
}

// Fills the whole result from a region of input 0.
Kernel CopyKernel(const TensorType& result, const Layout& in, const Layout& out,
                  const Region& from) {
  return LoopKernel("loop:copy", {in}, {out},
                    CopyLoop(result, out, 0, from, {out.Strides(result.shape)}));
}

// Copies all of an input into the result, from the given coordinates on.
Loop PasteLoop(const Node& node, size_t input, const Layout& in, const Layout& out,
               const Ints& corner) {
  const TensorType& type = node.input(input).type();
  const Ints strides = out.Strides(node.output().shape());
  return CopyLoop(type, out, input, {in.Strides(type.shape)}, {strides, Offset(corner, strides)});
}

Loop InTurn(std::vector<Loop> loops) {
  return [loops = std::move(loops)](const Buffers& buffers) {
    for (const Loop& loop : loops) loop(buffers);
  };
}

Kernel ConcatByLoops(const Concat& op, const Node& node, Operands operands, const Layout& layout) {
  std::vector<std::optional<Layout>> layouts;
  std::vector<Loop> loops;
  Ints corner(node.output().rank());
  for (size_t i = 0; i < operands.size(); ++i) {
    layouts.emplace_back(operands[i].layout);
    loops.push_back(PasteLoop(node, i, operands[i].layout, layout, corner));
    corner[op.axis] += node.input(i).shape()[op.axis];
  }
  return LoopKernel("loop:concat", std::move(layouts), {layout}, InTurn(std::move(loops)));
}

// Each of `rows` rows of the result is a row of each operand in turn.
Kernel ConcatByRows(const Node& node, const Layout& layout, int64_t rows) {
  Ints widths;
  for (const Value input : node.inputs()) widths.push_back(input.type().element_count() / rows);
  const int64_t total = node.output().type().element_count() / rows;
  return LoopKernel("loop:concat", std::vector<std::optional<Layout>>(widths.size(), layout),
                    {layout}, [=](const Buffers& buffers) {
                      ParallelFor(rows, total, [&](int64_t begin, int64_t end) {
                        float* to = FloatOutput(buffers) + (begin * total);
                        for (int64_t row = begin; row < end; ++row) {
                          for (size_t i = 0; i < widths.size(); ++i)
                            to = std::copy_n(FloatInput(buffers, i) + (row * widths[i]), widths[i],
                                             to);
                        }
                      });
                    });
}

// Each operand is one run of the result, and is copied only if it is not there already.
Kernel ConcatInPlace(const Node& node, const Layout& layout) {
  std::vector<size_t> ends = {0};
  for (const Value input : node.inputs()) ends.push_back(ends.back() + input.type().byte_size());
  Kernel kernel = LoopKernel(
      "loop:concat_in_place", std::vector<std::optional<Layout>>(node.inputs().size(), layout),
      {layout}, [ends](const Buffers& buffers) {
        for (size_t i = 0; i < buffers.inputs.size(); ++i) {
          void* place = static_cast<std::byte*>(buffers.outputs[0]) + ends[i];
          if (place != buffers.inputs[i] && ends[i + 1] > ends[i])
            std::memcpy(place, buffers.inputs[i], ends[i + 1] - ends[i]);
        }
      });
  kernel.may_embed.assign(ends.begin(), ends.end() - 1);
  return kernel;
}

}  // namespace

Kernel Prepare(const Identity& /*op*/, const Node& /*node*/, Operands operands) {
  return View(operands[0].layout, operands[0].layout);
}

Kernel Prepare(const Copy& /*op*/, const Node& node, Operands operands) {
  return Prepare(Identity{}, node, operands);
}

Kernel Prepare(const Reshape& op, const Node& node, Operands operands) {
  const Layout& offered = operands[0].layout;
  if (const std::optional<Layout> kept = offered.AfterReshape(node.input(0).shape(), op.shape)) {
    return View(offered, *kept);
  }
  // A channel shuffle only reorders each pixel, and the image stays channels-last.
  if (const int64_t spatial = std::ssize(op.shape) - 2; spatial >= 2) {
    const Layout image = Layout::ChannelsLast(spatial + 2);
    const std::optional<Layout> needed = image.AfterReshape(op.shape, node.input(0).shape());
    if (needed && std::ssize(offered.order) > spatial + 2 &&
        std::equal(offered.order.begin(), offered.order.begin() + 1 + spatial,
                   needed->order.begin()))
      return View(*needed, image);
  }
  return View(Layout::RowMajor(node.input(0).rank()), Layout::RowMajor(node.output().rank()));
}

Kernel Prepare(const Transpose& op, const Node& /*node*/, Operands operands) {
  return View(operands[0].layout, operands[0].layout.AfterTranspose(op.order));
}

Kernel Prepare(const Concat& op, const Node& node, Operands operands) {
  // The largest operand keeps its layout. In memory each one is then [outer, its own run].
  const auto size = [](Value value) {
    return value.is_constant() ? 0 : value.type().element_count();
  };
  const size_t largest = std::ranges::max_element(node.inputs(), {}, size) - node.inputs().begin();
  const Layout& layout = operands[largest].layout;
  const TensorType& result = node.output().type();
  if (op.in_place &&
      layout.Strides(result.shape)[op.axis] * result.shape[op.axis] == result.element_count())
    return ConcatInPlace(node, layout);
  if (result.dtype != DType::kF32) return ConcatByLoops(op, node, operands, layout);
  const int64_t run = layout.Strides(result.shape)[op.axis] * result.shape[op.axis];
  if (run < result.element_count()) return ConcatByRows(node, layout, result.element_count() / run);
  return ConcatByLoops(op, node, operands, layout);
}

Kernel Prepare(const Slice& op, const Node& node, Operands operands) {
  const Layout& layout = operands[0].layout;
  Region from = {layout.Strides(node.input(0).shape())};
  from.start = Offset(op.starts, from.strides);
  for (size_t axis = 0; axis < op.shape.size(); ++axis) {
    if (op.shape[axis] > 1) from.strides[axis] *= op.steps[axis];
  }
  return CopyKernel(node.output().type(), layout, layout, from);
}

Kernel Prepare(const Expand& /*op*/, const Node& node, Operands operands) {
  const TensorType& result = node.output().type();
  const Layout& in = operands[0].layout;
  return CopyKernel(result, in, Layout::RowMajor(result.rank()),
                    {BroadcastStrides(node.input(0).shape(), in, result.rank())});
}

Kernel Prepare(const Pad& op, const Node& node, Operands operands) {
  const TensorType& result = node.output().type();
  const Layout& layout = operands[0].layout;
  const Loop fill =
      CopyLoop(result, layout, 1, {Ints(result.rank(), 0)}, {layout.Strides(result.shape)});
  return LoopKernel("loop:pad", {layout, Layout::RowMajor(0)}, {layout},
                    InTurn({fill, PasteLoop(node, 0, layout, layout, op.before)}));
}

Kernel PrepareReorder(const TensorType& type, const Layout& from, const Layout& to) {
  return CopyKernel(type, from, to, {from.Strides(type.shape)});
}

}  // namespace netparity::plain
