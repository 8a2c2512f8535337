#include "kernels/simd/layers/direct.h"

#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "kernels/memory.h"
#include "kernels/simd/bf16.h"
#include "kernels/simd/layers/interleave.h"
#include "kernels/simd/layers/shares.h"

namespace netparity::simd {

namespace {

class DirectConv final : public LineConvolution {
 public:
  DirectConv(const ConvProblem& problem, const Packer& weights, const DirectOptions& options,
             VectorWidth width)
      : p_(problem),
        options_(options),
        multiply_(MultiplyFor(width, options.word)),
        round_(RoundToPairsFor(width, options.word)),
        interleave_(options.channels_first ? InterleaveFor(p_.in_channels, is_bf16(), width)
                                           : nullptr),
        pixel_words_(CeilDiv(p_.in_channels, is_bf16() ? 2 : 1)),
        depth_(p_.taps() * pixel_words_),
        panels_(CeilDiv(p_.out_channels, kPanel)),
        weights_(weights(is_bf16() ? "panels of bf16" : "panels",
                         std::bind_front(&DirectConv::Pack, this))),
        threads_(p_.out_pixels() * depth_ * panels_ < kLeastParallelWork ? 1
                                                                         : omp_get_max_threads()) {
    const int64_t reach = ((p_.out_width - 1) * p_.stride_across) + p_.kernel_width;
    copies_ = is_bf16() || options.channels_first || p_.pad_top + p_.pad_left > 0 ||
              reach > p_.in_width || LinesRead(p_.out_height) > p_.in_height;
    line_words_ = (copies_ ? reach : p_.in_width) * pixel_words_;
    // Each block reads all the weights, so large ones want many rows, even if those leave the
    // cache.
    constexpr int64_t kCachedWords = 49152;
    block_lines_ = std::min(std::max(kCachedWords / (line_words_ * p_.stride_down), LeastLines()),
                            p_.out_height);
    const int64_t column_parts = ChooseColumnParts();
    const int64_t line_parts = threads_ / column_parts;
    const int64_t lines = p_.batch * p_.out_height;
    for (int64_t i = 0; i < line_parts; ++i) {
      for (int64_t j = 0; j < column_parts; ++j) {
        shares_.push_back(Divide({lines * i / line_parts, lines * (i + 1) / line_parts,
                                  panels_ * j / column_parts * kPanel,
                                  panels_ * (j + 1) / column_parts * kPanel}));
      }
    }
  }

  size_t scratch_bytes() const override { return threads_ * (sizeof(TakenCount) + CopyBytes()); }

  // Who computes a block makes no difference to its values.
  void Run(const ConvData& data, void* scratch) const override {
    auto* taken = static_cast<TakenCount*>(scratch);
    std::uninitialized_value_construct_n(taken, threads_);
#pragma omp parallel num_threads(threads_) default(none) shared(data, taken)
    {
      const int thread = omp_get_thread_num();
      float* copy =
          reinterpret_cast<float*>(taken + threads_) + (thread * CopyBytes() / sizeof(float));
      std::pair<int64_t, int64_t> copied_lines;
      TakeShares(
          std::span(taken, threads_), [&](size_t owner) { return std::ssize(shares_[owner]); },
          [&](size_t owner, int64_t next) {
            const std::vector<Block>& share = shares_[owner];
            const std::pair lines(share[next].line, share[next].line_end);
            const bool is_copied = std::exchange(copied_lines, lines) == lines;
            RunBlock(data, share[next], share[(next + 1) % share.size()], is_copied, copy);
          });
    }
  }

  size_t line_scratch_bytes() const override { return CopyBytes(); }

  void RunLines(const ConvData& data, int64_t first, int64_t end, void* scratch) const override {
    while (first < end) {
      const int64_t count =
          std::min({end - first, p_.out_height - (first % p_.out_height), block_lines_});
      const Block block = {first, first + count, 0, p_.out_channels};
      RunBlock(data, block, block, /*is_copied=*/false, static_cast<float*>(scratch));
      first += count;
    }
  }

 private:
  static constexpr int64_t kLeastParallelWork = 16384;

  // Of the result. Lines count through the whole batch.
  struct Block {
    int64_t line;
    int64_t line_end;
    int64_t column;
    int64_t column_end;
  };

  int64_t LeastLines() const {
    constexpr int64_t kLeastRows = 96;
    return CeilDiv(kLeastRows, p_.out_width);
  }

  // Into blocks that lie within one image, and that are small enough to hand to another thread.
  std::vector<Block> Divide(const Block& share) const {
    constexpr int64_t kBlocks = 12;
    constexpr int64_t kWidestTile = 64;
    constexpr int64_t kLeastWeights = 16384;
    std::vector<Block> blocks;
    const int64_t columns = share.column_end - share.column;
    if (columns == 0) return blocks;
    const int64_t width =
        CeilDiv(std::max(CeilDiv(columns, kBlocks), kLeastWeights / depth_), kWidestTile) *
        kWidestTile;
    const int64_t wanted = (share.line_end - share.line) * CeilDiv(columns, width) / kBlocks;
    const int64_t height = std::min(std::max(wanted, LeastLines()), block_lines_);
    for (int64_t line = share.line; line < share.line_end; line = blocks.back().line_end) {
      const int64_t left = std::min(share.line_end - line, p_.out_height - (line % p_.out_height));
      const int64_t end = line + CeilDiv(left, CeilDiv(left, height));
      for (int64_t column = share.column; column < share.column_end; column += width)
        blocks.push_back({line, end, column, std::min(column + width, share.column_end)});
    }
    return blocks;
  }

  bool is_bf16() const { return options_.word != Word::kFloat; }

  int64_t LinesRead(int64_t out_lines) const {
    return ((out_lines - 1) * p_.stride_down) + p_.kernel_height;
  }

  size_t CopyBytes() const {
    if (!copies_) return 0;
    // The last two are room for a line before it is rounded.
    const int64_t lines = LinesRead(block_lines_) + (options_.channels_first && is_bf16() ? 2 : 0);
    return AlignedSize(lines * line_words_ * sizeof(float));
  }

  Tensor Pack(const ConvWeights& weights) const {
    Tensor packed = AllocateBuffer({DType::kF32, {panels_, depth_, kPanel}});
    float* to = packed.mutable_values<float>().data();
#pragma omp parallel for default(none) shared(weights, to)
    for (int64_t panel = 0; panel < panels_; ++panel) {
      std::vector<float> channels(p_.in_channels);
      std::vector<float> words(pixel_words_);
      for (int64_t i = 0; i < p_.taps() * kPanel; ++i) {
        const int64_t tap = i / kPanel;
        const int64_t out = (panel * kPanel) + (i % kPanel);
        for (int64_t c = 0; c < p_.in_channels; ++c) {
          channels[c] =
              out < p_.out_channels
                  ? weights.data[(out * weights.out_stride) + (c * weights.in_stride) + tap]
                  : 0;
        }
        CopyPixels(channels.data(), 1, words.data());
        float* column = to + (((panel * depth_) + (tap * pixel_words_)) * kPanel) + (i % kPanel);
        for (int64_t k = 0; k < pixel_words_; ++k) column[k * kPanel] = words[k];
      }
    }
    return packed;
  }

  // Threads that split the columns all read the whole image, and those that split the lines all
  // read the whole weights.
  int64_t ChooseColumnParts() const {
    constexpr int64_t kCostOfColumn = 8;
    // Small weights are cheap to read twice, beside rows that the other core has just written.
    constexpr size_t kSmallWeightBytes = 256 << 10;
    const int64_t cost_of_row = weights_.byte_size() <= kSmallWeightBytes ? 40 : kCostOfColumn;
    const auto cost = [&](int64_t parts) {
      const int64_t rows = CeilDiv(p_.batch * p_.out_height, threads_ / parts) * p_.out_width;
      const int64_t columns = CeilDiv(panels_, parts) * kPanel;
      return (rows * columns) + (kCostOfColumn * columns) + (cost_of_row * rows);
    };
    int64_t best = 1;
    for (int64_t parts = 2; parts <= threads_; ++parts) {
      if (threads_ % parts == 0 && cost(parts) < cost(best)) best = parts;
    }
    return best;
  }

  void CopyPixels(const float* from, int64_t count, float* to) const {
    if (!is_bf16()) {
      std::copy_n(from, count * p_.in_channels, to);
    } else if (p_.in_channels % 2 == 0) {
      round_(from, count * p_.in_channels, to);
    } else {
      for (int64_t i = 0; i < count; ++i)
        round_(from + (i * p_.in_channels), p_.in_channels, to + (i * pixel_words_));
    }
  }

  void InterleavePixels(const float* from, int64_t count, float* to, float* room) const {
    interleave_(from, p_.in_height * p_.in_width, count, is_bf16() ? room : to);
    if (is_bf16()) round_(room, count * pixel_words_ * 2, to);
  }

  // Those that some lines of the result read, with their padding.
  void CopyLines(const float* image, int64_t first, int64_t count, float* to) const {
    // A matrix has a line for each of its rows, which are too short to be taken one by one.
    if (p_.is_matrix_product() && !options_.channels_first) {
      CopyPixels(image + (first * p_.in_channels), count, to);
      return;
    }
    float* room = to + (LinesRead(block_lines_) * line_words_);
    const int64_t width = line_words_ / pixel_words_;
    const int64_t left = std::min(p_.pad_left, width);
    for (int64_t i = 0; i < LinesRead(count); ++i, to += line_words_) {
      if (i % p_.stride_down >= p_.kernel_height) continue;
      const int64_t line = (first * p_.stride_down) - p_.pad_top + i;
      const int64_t real =
          0 <= line && line < p_.in_height ? std::min(p_.in_width, width - left) : 0;
      float* pixels = std::fill_n(to, left * pixel_words_, 0);
      std::fill(pixels + (real * pixel_words_), to + line_words_, 0);
      if (real == 0) continue;
      if (options_.channels_first) {
        InterleavePixels(image + (line * p_.in_width), real, pixels, room);
      } else {
        CopyPixels(image + (line * p_.in_width * p_.in_channels), real, pixels);
      }
    }
  }

  void RunBlock(const ConvData& data, const Block& block, const Block& next, bool is_copied,
                float* copy) const {
    const int64_t first = block.line % p_.out_height;
    const int64_t count = block.line_end - block.line;
    const float* image =
        data.x + (block.line / p_.out_height * p_.in_height * p_.in_width * p_.in_channels);
    if (copies_ && !is_copied) CopyLines(image, first, count, copy);
    const float* weights = weights_.values<float>().data();
    const int64_t corner = (block.line * p_.out_width * p_.out_channels) + block.column;
    // A window as wide as the image is one run, as in a 1-D convolution.
    const int64_t runs = p_.kernel_width * pixel_words_ == line_words_ ? 1 : p_.kernel_height;
    multiply_({.x = copies_ ? copy : image + (first * p_.stride_down * line_words_),
               .rows = count * p_.out_width,
               .row_stride = p_.stride_across * pixel_words_,
               .line_rows = p_.out_width,
               .line_stride = p_.stride_down * line_words_,
               .run_length = depth_ / runs,
               .runs = runs,
               .run_stride = line_words_,
               .weights = weights + (block.column * depth_),
               .columns = std::min(block.column_end, p_.out_channels) - block.column,
               .next_weights = weights + (next.column * depth_),
               .result = data.result + corner,
               .result_stride = p_.out_channels,
               .bias = data.bias == nullptr ? nullptr : data.bias + block.column,
               .addend = data.addend == nullptr ? nullptr : data.addend + corner,
               .activation = p_.activation});
    ApplyFactor(data, corner, count * p_.out_width,
                std::min(block.column_end, p_.out_channels) - block.column, p_.out_channels);
  }

  ConvProblem p_;
  DirectOptions options_;
  Multiply multiply_;
  RoundToPairs round_;
  Interleave interleave_;
  int64_t pixel_words_;
  int64_t depth_;
  int64_t panels_;
  // Their depth goes by tap, and then by channel.
  Tensor weights_;
  int threads_;
  bool copies_;
  // Of the image, or of its copy.
  int64_t line_words_;

  // Of the result.
  int64_t block_lines_;
  // For each thread.
  std::vector<std::vector<Block>> shares_;
};

}  // namespace

bool SuitsDirect(const ConvProblem& problem) {
  constexpr int64_t kLongestSum = 9216;
  // The copy of a line has all that the strides pass over.
  constexpr int64_t kLongestStride = 32;
  return problem.is_plain() && problem.taps() * problem.in_channels <= kLongestSum &&
         std::max(problem.stride_down, problem.stride_across) <= kLongestStride;
}

std::unique_ptr<LineConvolution> MakeDirect(const ConvProblem& problem, const Packer& weights,
                                            const DirectOptions& options, VectorWidth width) {
  return std::make_unique<DirectConv>(problem, weights, options, width);
}

}  // namespace netparity::simd
