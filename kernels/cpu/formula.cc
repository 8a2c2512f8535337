#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/vector_width.h"
#include "kernels/loops/strided_loop.h"
#include "kernels/plain/scalar_math.h"
#include "kernels/simd/elementwise.h"

namespace netparity::cpu {
namespace {

// The steps take turns on this many elements, so what passes between them stays in the first cache.
constexpr int64_t kChunk = 256;

class FormulaKernel {
 public:
  FormulaKernel(const Formula& op, const Node& node, const Layout& layout)
      : operand_count_(node.inputs().size()), results_(op.results) {
    const Shape& shape = node.output().shape();
    std::vector<Ints> strides;
    for (const Value input : node.inputs())
      strides.push_back(
          BroadcastStrides(input.shape(), layout.Trailing(input.rank()), std::ssize(shape)));
    for (const int64_t index : layout.order) {
      Axis axis = {.extent = shape[index]};
      for (const Ints& of_operand : strides) axis.strides.push_back(of_operand[index]);
      if (axis.extent > 1) Append(std::move(axis));
    }
    if (axes_.empty()) axes_.push_back({1, Ints(operand_count_, 1)});
    const int64_t length = axes_.back().extent;
    run_count_ = ElementCount(shape) / length;
    chunks_in_run_ = (length + kChunk - 1) / kChunk;
    if (axes_.size() > 1) runs_in_chunk_ = std::max<int64_t>(kChunk / length, 1);
    chunk_count_ = (run_count_ + runs_in_chunk_ - 1) / runs_in_chunk_ * chunks_in_run_;
    for (const Value input : node.inputs())
      is_whole_.push_back(input.type().element_count() == ElementCount(shape));

    auto read = op.reads.begin();
    for (const PostOps::Step& step : op.steps.steps) {
      const int64_t a = *read++;
      steps_.push_back({simd::StepLoopFor(step, SimdWidth()), a,
                        std::holds_alternative<Binary>(step) ? *read++ : a});
    }
    constexpr int64_t kLeastParallelWork = 32768;
    threads_ = ElementCount(shape) * std::ssize(steps_) < kLeastParallelWork ? 1 : ThreadLimit();
  }

  size_t scratch_bytes() const { return threads_ * ThreadBytes(); }

  void Run(const Buffers& buffers) const {
    ParallelForEach(threads_, threads_, [&](int64_t part, int /*thread*/) {
      // Room for each value, and then where each one is.
      auto* room = reinterpret_cast<float*>(static_cast<std::byte*>(buffers.scratch) +
                                            (part * ThreadBytes()));
      const std::span places(reinterpret_cast<float**>(room + (ValueCount() * kChunk)),
                             ValueCount());
      for (size_t value = 0; value < places.size(); ++value)
        places[value] = room + (value * kChunk);
      for (int64_t chunk = chunk_count_ * part / threads_;
           chunk < chunk_count_ * (part + 1) / threads_; ++chunk)
        RunChunk(buffers, chunk, room, places);
    });
  }

 private:
  struct Axis {
    int64_t extent;
    // For each operand. Those of the innermost axis are 1, or 0 where it broadcasts.
    Ints strides;
  };

  struct Step {
    simd::StepLoop loop;
    int64_t a;
    int64_t b;
  };

  void Append(Axis axis) {
    const auto continues = [&](int64_t outer, int64_t own) { return outer == own * axis.extent; };
    if (!axes_.empty() && std::ranges::equal(axes_.back().strides, axis.strides, continues)) {
      axis.extent *= axes_.back().extent;
      axes_.pop_back();
    }
    axes_.push_back(std::move(axis));
  }

  size_t ValueCount() const { return operand_count_ + steps_.size(); }
  size_t ThreadBytes() const {
    return AlignedSize(ValueCount() * ((kChunk * sizeof(float)) + sizeof(float*)));
  }

  const float* StartOfRun(const Buffers& buffers, size_t operand, int64_t run) const {
    const float* start = FloatInput(buffers, operand);
    for (const Axis& axis : std::views::reverse(axes_) | std::views::drop(1)) {
      start += run % axis.extent * axis.strides[operand];
      run /= axis.extent;
    }
    return start;
  }

  // Copies a chunk of an operand that is broadcast.
  void Spread(const Buffers& buffers, size_t operand, int64_t run, int64_t runs, int64_t length,
              float* to) const {
    const Axis& outer = axes_[axes_.size() - std::min<size_t>(axes_.size(), 2)];
    const float* from = nullptr;
    for (int64_t left = 0; runs-- > 0; ++run, --left, from += outer.strides[operand]) {
      if (left == 0) {
        from = StartOfRun(buffers, operand, run);
        left = outer.extent - (run % outer.extent);
      }
      to = axes_.back().strides[operand] == 0 ? std::fill_n(to, length, *from)
                                              : std::copy_n(from, length, to);
    }
  }

  void RunChunk(const Buffers& buffers, int64_t chunk, float* room,
                std::span<float*> places) const {
    const Axis& inner = axes_.back();
    const int64_t run = chunk / chunks_in_run_ * runs_in_chunk_;
    const int64_t runs = std::min(runs_in_chunk_, run_count_ - run);
    const int64_t first = chunk % chunks_in_run_ * kChunk;
    const int64_t length = std::min(kChunk, inner.extent - first);
    const int64_t count = runs * length;
    for (size_t i = 0; i < operand_count_; ++i) {
      if (is_whole_[i] || (runs == 1 && inner.strides[i] == 1)) {
        places[i] = const_cast<float*>(StartOfRun(buffers, i, run)) + first;
      } else {
        places[i] = room + (i * kChunk);
        Spread(buffers, i, run, runs, length, places[i]);
      }
    }
    for (size_t i = 0; i < results_.size(); ++i)
      places[results_[i]] = FloatOutput(buffers, i) + (run * inner.extent) + first;
    for (size_t i = 0; i < steps_.size(); ++i)
      steps_[i].loop(places[steps_[i].a], places[steps_[i].b], places[operand_count_ + i], count);
  }

  size_t operand_count_;
  Ints results_;
  std::vector<Axis> axes_;
  std::vector<Step> steps_;
  // For each operand, whether it is as large as the results.
  std::vector<bool> is_whole_;
  // A run lies along the innermost axis. One of the last two is 1.
  int64_t run_count_;
  int64_t runs_in_chunk_ = 1;
  int64_t chunks_in_run_;
  int64_t chunk_count_;
  int threads_;
};

}  // namespace

Kernel Prepare(const Formula& op, const Node& node, Operands operands) {
  const Layout layout = ResultLayout(node, operands);
  const auto shared = std::make_shared<const FormulaKernel>(op, node, layout);
  std::vector<std::optional<Layout>> layouts;
  for (const Value input : node.inputs()) layouts.emplace_back(layout.Trailing(input.rank()));
  Kernel kernel =
      LoopKernel(SimdKernelName("formula"), layouts, std::vector(op.results.size(), layout),
                 [shared](const Buffers& buffers) { shared->Run(buffers); });
  kernel.scratch_bytes = shared->scratch_bytes();
  kernel.keeps_finite = std::ranges::all_of(op.steps.steps, [](const PostOps::Step& step) {
    return std::visit([](const auto& typed) { return plain::KeepsFinite(typed); }, step);
  });
  return kernel;
}

std::optional<Kernel> Prepare(const Unary& op, const Node& node, Operands operands) {
  if (simd::StepLoopFor(op, SimdWidth()) == nullptr) return std::nullopt;
  return Prepare(Formula{{{op}}, {0}, {1}}, node, operands);
}

std::optional<Kernel> Prepare(const Binary& op, const Node& node, Operands operands) {
  if (!Formula::Accepts(op)) return std::nullopt;
  return Prepare(Formula{{{op}}, {0, 1}, {2}}, node, operands);
}

}  // namespace netparity::cpu
