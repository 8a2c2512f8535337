// It reads a cache where that lies, and only the keys that the mask does not hide. So one plan with
// room for a long past serves every step, at the cost of the past that there is.

#include <algorithm>
#include <array>
#include <memory>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/vector_width.h"
#include "kernels/loops/strided_loop.h"
#include "kernels/simd/attention_rows.h"
#include "kernels/simd/layers/convolution.h"

namespace netparity::cpu {
namespace {

using simd::CeilDiv;
using simd::KeyRun;

enum InputIndex : std::uint8_t { kQ, kK, kV, kScale, kMask };

// Of the past and of the new keys.
using Sights = std::array<simd::Sight, 2>;
using Runs = std::array<KeyRun, 2>;

// Up to so many queries, each goes alone. The keys are then split into parts of a fixed length, so
// that the number of threads makes no difference to the result.
constexpr int64_t kMostSingleQueries = 3;
constexpr int64_t kKeysInPart = 256;

// Whether the row may pass over its hidden keys.
bool IsPlain(const Sights& row) {
  return (row[0].has_open || row[1].has_open) && !row[0].has_nan_or_infinity &&
         !row[1].has_nan_or_infinity;
}

class GroupedKernel {
 public:
  GroupedKernel(const GroupedAttention& op, const Node& node, const std::vector<Layout>& layouts)
      : op_(op),
        shape_(node.output().shape()),
        groups_(node.input(kK).shape()[1]),
        counts_{op.has_past ? node.inputs().back().shape()[2] : 0, node.input(kK).shape()[2]},
        result_strides_(layouts[kQ].Strides(shape_)) {
    for (size_t i = 0; i < layouts.size(); ++i)
      strides_.push_back(BroadcastStrides(node.input(i).shape(), layouts[i], 4));
    const Ints& mask = strides_[op.has_mask ? kMask : kScale];
    problem_ = {shape_[2],
                counts_[0] + counts_[1],
                node.input(kQ).shape()[3],
                shape_[3],
                {strides_[kQ][2], 1},
                {mask[2], mask[3]},
                {result_strides_[2], 1},
                op.nan_to_zero};
    if (op.has_mask && mask[3] == 1)
      mask_rows_ = node.input(kMask).type().element_count() / problem_.keys;
  }

  size_t scratch_bytes() const {
    const int64_t parts = CeilDiv(counts_[0], kKeysInPart) + CeilDiv(counts_[1], kKeysInPart);
    const int64_t partials =
        has_few_queries() ? parts * ElementCount(shape_, 0, 3) * simd::PartialFloats(problem_) : 0;
    return sight_bytes() + (std::max(partials, threads_ * block_floats()) * sizeof(float));
  }

  void Run(bool finite, const Buffers& buffers) const {
    const std::span sights(static_cast<Sights*>(buffers.scratch), finite ? mask_rows_ : 0);
    ParallelFor(std::ssize(sights), problem_.keys, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const float* mask = FloatInput(buffers, kMask) + (row * problem_.keys);
        sights[row] = {rows_->look(mask, counts_[0]), rows_->look(mask + counts_[0], counts_[1])};
      }
    });
    const Call call = {
        &buffers, sights,
        reinterpret_cast<float*>(static_cast<std::byte*>(buffers.scratch) + sight_bytes()), finite};
    const bool has_plain_rows =
        !op_.has_mask || (!sights.empty() && std::ranges::all_of(sights, IsPlain));
    if (has_few_queries() && finite && has_plain_rows) {
      RunRows(call);
    } else {
      RunBlocks(call);
    }
  }

 private:
  struct Call {
    const Buffers* buffers;
    // For each row of the mask. Empty if every key must be read.
    std::span<const Sights> sights;
    float* scratch;
    bool finite;
  };

  // Queries [first, end) of heads [head, head_end) of one sample. They share their keys.
  struct Block {
    int64_t sample;
    int64_t head;
    int64_t head_end;
    int64_t first;
    int64_t end;
  };

  bool has_few_queries() const { return shape_[2] <= kMostSingleQueries; }
  size_t sight_bytes() const { return AlignedSize(mask_rows_ * sizeof(Sights)); }
  int64_t block_floats() const { return simd::AttentionScratchFloats(problem_, width_); }
  int64_t heads_in_group() const { return shape_[1] / groups_; }

  static int64_t OffsetOf(const Ints& strides, int64_t sample, int64_t head, int64_t row = 0) {
    return (sample * strides[0]) + (head * strides[1]) + (row * strides[2]);
  }
  int64_t MaskOffset(int64_t sample, int64_t head, int64_t row) const {
    return op_.has_mask ? OffsetOf(strides_[kMask], sample, head, row) : 0;
  }

  // With the mask's first row.
  KeyRun WholeRun(const Call& call, const Block& block, size_t run) const {
    if (counts_.at(run) == 0) return {};
    const size_t k = run == 0 ? op_.past_operand() : size_t{kK};
    const auto start = [&](size_t input) {
      return FloatInput(*call.buffers, input) +
             OffsetOf(strides_[input], block.sample, block.head / heads_in_group());
    };
    const int64_t column = run == 0 ? 0 : counts_[0] * problem_.mask.column;
    return {counts_.at(run),     start(k),
            start(k + 1),        op_.has_mask ? FloatInput(*call.buffers, kMask) + column : nullptr,
            {1, strides_[k][2]}, {strides_[k + 1][2], 1}};
  }

  // Without the keys at either end that are hidden from the whole block.
  Runs VisibleRuns(const Call& call, const Block& block) const {
    Runs runs = {WholeRun(call, block, 0), WholeRun(call, block, 1)};
    if (call.sights.empty()) return runs;
    Sights all = {{{counts_[0], 0}, {counts_[1], 0}}};
    const int64_t queries = block.end - block.first;
    for (int64_t i = 0; i < (block.head_end - block.head) * queries; ++i) {
      const int64_t offset =
          MaskOffset(block.sample, block.head + (i / queries), block.first + (i % queries));
      const Sights& row = call.sights[offset / problem_.keys];
      if (!IsPlain(row)) return runs;
      for (const size_t run : {0, 1}) {
        if (row[run].begin < row[run].end)
          all[run] = {std::min(all[run].begin, row[run].begin),
                      std::max(all[run].end, row[run].end)};
      }
    }
    for (const size_t run : {0, 1})
      runs[run] = all[run].begin < all[run].end
                      ? runs[run].Part(all[run].begin, all[run].end, problem_.mask)
                      : KeyRun();
    return runs;
  }

  void RunBlocks(const Call& call) const {
    const int64_t size = simd::AttentionBlock(width_);
    const int64_t blocks = CeilDiv(shape_[2], size);
    ParallelForEach(shape_[0] * shape_[1] * blocks, threads_, [&](int64_t item, int thread) {
      const int64_t sample = item / blocks / shape_[1];
      const int64_t head = item / blocks % shape_[1];
      const int64_t first = item % blocks * size;
      Runs runs =
          VisibleRuns(call, {sample, head, head + 1, first, std::min(first + size, shape_[2])});
      for (KeyRun& run : runs) run.mask += run.mask == nullptr ? 0 : MaskOffset(sample, head, 0);
      simd::RunAttentionBlock(
          problem_,
          {FloatInput(*call.buffers, kQ) + OffsetOf(strides_[kQ], sample, head), runs,
           FloatOutput(*call.buffers) + OffsetOf(result_strides_, sample, head),
           *FloatInput(*call.buffers, kScale), call.finite},
          first, call.scratch + (thread * block_floats()), width_);
    });
  }

  void RunRows(const Call& call) const {
    struct Part {
      KeyRun keys;
      // The group's, among all queries.
      int64_t first_query;
    };
    const int64_t group_queries = heads_in_group() * shape_[2];
    std::vector<simd::Query> queries;
    std::vector<float*> results;
    std::vector<Part> parts;
    // For each group, and then the end.
    Ints first_parts = {0};
    int64_t keys = 0;
    for (int64_t group = 0; group < shape_[0] * groups_; ++group) {
      const int64_t sample = group / groups_;
      const int64_t head = group % groups_ * heads_in_group();
      for (const KeyRun& run :
           VisibleRuns(call, {sample, head, head + heads_in_group(), 0, shape_[2]})) {
        for (int64_t first = 0; first < run.count; first += kKeysInPart)
          parts.push_back({run.Part(first, std::min(first + kKeysInPart, run.count), problem_.mask),
                           std::ssize(queries)});
        keys += run.count;
      }
      first_parts.push_back(std::ssize(parts));
      for (int64_t i = 0; i < group_queries; ++i) {
        const int64_t own = head + (i / shape_[2]);
        const int64_t row = i % shape_[2];
        queries.push_back({FloatInput(*call.buffers, kQ) + OffsetOf(strides_[kQ], sample, own, row),
                           MaskOffset(sample, own, row)});
        results.push_back(FloatOutput(*call.buffers) + OffsetOf(result_strides_, sample, own, row));
      }
    }
    const int64_t stride = group_queries * simd::PartialFloats(problem_);
    const int threads = std::min(threads_, ThreadsFor(keys * group_queries * problem_.key_width));
    ParallelForEach(std::ssize(parts), threads, [&](int64_t i, int /*thread*/) {
      rows_->attend(problem_, std::span(queries).subspan(parts[i].first_query, group_queries),
                    parts[i].keys, *FloatInput(*call.buffers, kScale), call.scratch + (i * stride));
    });
    for (int64_t i = 0; i < std::ssize(results); ++i) {
      const int64_t first = first_parts[i / group_queries];
      rows_->merge(
          problem_,
          call.scratch + (first * stride) + (i % group_queries * simd::PartialFloats(problem_)),
          first_parts[(i / group_queries) + 1] - first, stride, results[i]);
    }
  }

  GroupedAttention op_;
  Shape shape_;
  int64_t groups_;
  // Of the past and of the new keys.
  std::array<int64_t, 2> counts_;
  Ints result_strides_;
  std::vector<Ints> strides_;
  simd::AttentionProblem problem_{};
  // 0 unless the mask has a column for each key.
  int64_t mask_rows_ = 0;
  simd::VectorWidth width_ = SimdWidth();
  const simd::AttentionRowKernels* rows_ = &simd::AttentionRowKernelsFor(width_);
  int threads_ = ThreadLimit();
};

}  // namespace

std::optional<Kernel> Prepare(const GroupedAttention& op, const Node& node, Operands operands) {
  // The kernel has 32-bit offsets into the queries and the mask.
  const auto is_huge = [&](size_t input) {
    return node.input(input).type().element_count() > INT32_MAX;
  };
  if (is_huge(kQ) || (op.has_mask && is_huge(kMask))) return std::nullopt;
  std::vector<Layout> layouts;
  for (size_t i = 0; i < operands.size(); ++i) {
    const bool is_matrix = i < kScale || i >= op.past_operand();
    layouts.push_back(is_matrix ? WithRows(operands[i].layout)
                                : Layout::RowMajor(node.input(i).rank()));
  }
  const auto grouped = std::make_shared<const GroupedKernel>(op, node, layouts);
  Kernel kernel = {.name = SimdKernelName("grouped_attention"),
                   .input_layouts = {layouts.begin(), layouts.end()},
                   // In the layout of q, merging the heads again is a view.
                   .output_layouts = {layouts[kQ]},
                   .scratch_bytes = grouped->scratch_bytes(),
                   .keeps_finite = false,
                   .inspects_itself = op.has_mask ? std::optional<size_t>(kMask) : std::nullopt};
  kernel.bind = [grouped](const Buffers& buffers) -> BoundKernel {
    return [grouped, buffers](Data data) { grouped->Run(data == Data::kFinite, buffers); };
  };
  return kernel;
}

}  // namespace netparity::cpu
