#include "kernels/simd/layers/winograd.h"

#include <omp.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <vector>

#include "graph/error.h"
#include "kernels/memory.h"
#include "kernels/simd/layers/product.h"
#include "kernels/simd/layers/winograd_phases.h"

namespace netparity::simd {

namespace {

// The side of a tile's results.
int64_t TileStep(const ConvProblem& p, WinogradTile tile) {
  return static_cast<int64_t>(tile) - p.kernel_height + 1;
}

// Along one axis. With a dilation, so many tiles interleave.
int64_t TilesAlong(int64_t extent, int64_t step, int64_t dilation) {
  return (extent / (step * dilation) * dilation) + std::min(dilation, extent % (step * dilation));
}

using Lanes = std::array<double, kPanel>;

// Row p evaluates a kernel's polynomial at point p, and divides by the product of that point's
// distances to the others.
std::vector<double> WeightTransform(WinogradTile tile, int64_t kernel) {
  const std::vector<double> points = tile == WinogradTile::kSmall
                                         ? std::vector<double>{0, 1, -1}
                                         : std::vector<double>{0, kNear, -kNear, kFar, -kFar};
  std::vector<double> matrix;
  for (const double point : points) {
    double factor = 1;
    for (const double other : points) factor /= other == point ? 1 : point - other;
    for (int64_t power = 0; power < kernel; ++power, factor *= point) matrix.push_back(factor);
  }
  matrix.resize(matrix.size() + kernel);
  matrix.back() = 1;
  return matrix;
}

// Gives (matrix * from) transposed, so that twice over transforms both axes.
void TransformAxis(const std::vector<double>& matrix, int64_t kernel,
                   const std::vector<Lanes>& from, std::vector<Lanes>& to) {
  const int64_t side = std::ssize(matrix) / kernel;
  const int64_t columns = std::ssize(from) / kernel;
  for (int64_t column = 0; column < columns; ++column) {
    for (int64_t point = 0; point < side; ++point) {
      Lanes sum{};
      for (int64_t k = 0; k < kernel; ++k) {
        for (int64_t lane = 0; lane < kPanel; ++lane)
          sum[lane] += matrix[(point * kernel) + k] * from[(k * columns) + column][lane];
      }
      to[(column * side) + point] = sum;
    }
  }
}

// In float64. Gives [point][out / 16][depth][16].
Tensor TransformWeights(const ConvProblem& p, const ConvWeights& weights, WinogradTile tile) {
  const auto side = static_cast<int64_t>(tile);
  const std::vector<double> matrix = WeightTransform(tile, p.kernel_height);
  const int64_t depth = WinogradDepth(p);
  const int64_t group = p.in_channels / p.groups;
  Tensor packed = AllocateBuffer({DType::kF32, {side * side, p.out_channels, depth}});
  float* to = packed.mutable_values<float>().data();
#pragma omp parallel for default(none) shared(p, weights, side, matrix, to, depth, group)
  for (int64_t out = 0; out < p.out_channels; out += kPanel) {
    std::vector<Lanes> taps(p.taps());
    std::vector<Lanes> half(side * p.kernel_height);
    std::vector<Lanes> points(side * side);
    for (int64_t in = 0; in < depth; ++in) {
      for (int64_t lane = 0; lane < kPanel; ++lane) {
        const int64_t own = p.groups == 1 ? in : in - ((out + lane) % depth / group * group);
        const int64_t start = ((out + lane) * weights.out_stride) + (own * weights.in_stride);
        for (size_t tap = 0; tap < taps.size(); ++tap)
          taps[tap][lane] = 0 <= own && own < group ? weights.data[start + tap] : 0;
      }
      TransformAxis(matrix, p.kernel_height, taps, half);
      TransformAxis(matrix, p.kernel_height, half, points);
      for (int64_t point = 0; point < side * side; ++point) {
        std::transform(points[point].begin(), points[point].end(),
                       to + (((point * p.out_channels) + out) * depth) + (in * kPanel),
                       [](double value) { return static_cast<float>(value); });
      }
    }
  }
  return packed;
}

void WaitForAll(int64_t parts) {
  if (parts == 1) return;
#pragma omp barrier
}

class WinogradConv final : public Convolution {
 public:
  WinogradConv(const ConvProblem& problem, const Packer& weights, WinogradTile tile,
               VectorWidth width)
      : p_(problem),
        step_(TileStep(problem, tile)),
        tiles_(WinogradTileCount(problem, tile)),
        phases_(&PhasesFor(tile, problem.kernel_height, width)),
        multiply_(MultiplyFor(width)),
        weights_(weights(
            fmt::format("winograd {} in {}", static_cast<int>(tile), problem.groups),
            [&](const ConvWeights& given) { return TransformWeights(problem, given, tile); })),
        zeros_(Tensor::Filled({DType::kF32, {std::max(p_.in_channels, p_.out_channels)}}, 0)),
        places_(Iota(std::max(p_.in_height, p_.in_width))),
        threads_(omp_get_max_threads()) {
    // A thread's own block stays in its cache through all three phases, but each block reads all
    // the weights. Where those are large or tiles are few, the threads split the weights instead.
    constexpr int64_t kOwnTiles = 24;

    constexpr size_t kCachedWeightBytes = 3 << 20;
    shared_blocks_ = weights_.byte_size() > kCachedWeightBytes || tiles_ < kOwnTiles * threads_;
    const int64_t mine = shared_blocks_ ? tiles_ : CeilDiv(tiles_, threads_);
    block_tiles_ = CeilDiv(mine, CeilDiv(mine, shared_blocks_ ? kSharedTiles : kOwnTiles + 1));
  }

  size_t scratch_bytes() const override {
    return BlockFloats() * (shared_blocks_ ? 1 : threads_) * sizeof(float);
  }

  void Run(const ConvData& data, void* scratch) const override {
    ConvData with_bias = data;
    if (data.bias == nullptr) with_bias.bias = zeros_.values<float>().data();
    const ImagePart whole = {data.x,      p_.in_channels, p_.in_height,
                             p_.in_width, places_.data(), places_.data()};
    if (data.parts.empty()) with_bias.parts = {&whole, 1};
#pragma omp parallel num_threads(threads_) default(none) shared(with_bias, scratch)
    {
      const int64_t thread = omp_get_thread_num();
      const int64_t threads = omp_get_num_threads();
      const int64_t team = shared_blocks_ ? 0 : thread;
      const int64_t teams = shared_blocks_ ? 1 : threads;
      const int64_t end = tiles_ * (team + 1) / teams;
      for (int64_t first = tiles_ * team / teams; first < end; first += block_tiles_) {
        RunBlock(with_bias, static_cast<float*>(scratch) + (team * BlockFloats()), first,
                 std::min(block_tiles_, end - first), thread - team, threads / teams);
      }
    }
  }

 private:
  static constexpr int64_t kSharedTiles = 60;

  int64_t point_count() const { return weights_.shape()[0]; }

  // One more cache line keeps the points out of each other's cache sets.
  int64_t PointStride(int64_t channels) const { return (block_tiles_ * channels) | kPanel; }

  int64_t BlockFloats() const {
    return point_count() * (PointStride(p_.in_channels) + PointStride(p_.out_channels));
  }

  TilePosition PositionOf(int64_t tile) const {
    const int64_t across = TilesAlong(p_.out_width, step_, p_.dilation);
    const int64_t down = TilesAlong(p_.out_height, step_, p_.dilation);
    const auto start = [&](int64_t index) {
      return (index / p_.dilation * p_.dilation * step_) + (index % p_.dilation);
    };
    return {tile / (across * down), start(tile / across % down), start(tile % across)};
  }

  // Takes tiles [first, first + count) through the three phases, as part `part` of `parts` threads.
  void RunBlock(const ConvData& data, float* scratch, int64_t first, int64_t count, int64_t part,
                int64_t parts) const {
    const int64_t in = p_.in_channels;
    const int64_t out = p_.out_channels;
    float* points = scratch;
    float* products = scratch + (point_count() * PointStride(in));
    const int64_t begin = count * part / parts;
    const int64_t end = count * (part + 1) / parts;

    const int64_t depth = weights_.shape()[2];
    std::array<TilePosition, kSharedTiles> positions;

    for (int64_t i = begin; i < end; ++i) {
      positions[i] = PositionOf(first + i);
      for (float* to = points + (i * in); const ImagePart& source : data.parts) {
        phases_->transform_input(p_, positions[i], source, zeros_.values<float>().data(), to,
                                 PointStride(in));
        to += source.channels;
      }
    }
    WaitForAll(parts);
    for (int64_t point = point_count() * part / parts; point < point_count() * (part + 1) / parts;
         ++point) {
      const float* weights = &weights_.values<float>()[point * depth * out];
      multiply_({.x = points + (point * PointStride(in)),
                 .rows = count,
                 .row_stride = in,
                 .run_length = depth,
                 .weights = weights,
                 .columns = out,
                 .group_columns = p_.groups == 1 ? 0 : depth,
                 .next_weights = weights + (depth * out),
                 .result = products + (point * PointStride(out)),
                 .result_stride = out});
    }
    // The next block's first phase touches only `points`, so it needs no wait of its own.
    WaitForAll(parts);
    for (int64_t i = begin; i < end; ++i)
      phases_->transform_output(p_, positions[i], products + (i * out), PointStride(out), data);
  }

  ConvProblem p_;
  int64_t step_;
  int64_t tiles_;
  const WinogradPhases* phases_;
  Multiply multiply_;
  Tensor weights_;
  // What a tile reads in place of padding, and the bias if there is none.
  Tensor zeros_;
  // The rows and columns of x as a part of itself.
  Ints places_;
  int threads_;
  // Whether the threads share each block, rather than take blocks of their own.
  bool shared_blocks_;
  int64_t block_tiles_;
};

}  // namespace

bool SuitsWinograd(const ConvProblem& p, WinogradTile tile) {
  const bool fits = p.kernel_height == 3 || (p.kernel_height == 5 && tile == WinogradTile::kLarge);
  return fits && p.kernel_width == p.kernel_height && p.stride_down == 1 && p.stride_across == 1 &&
         p.in_channels % kPanel == 0 && p.out_channels % kPanel == 0 &&
         (p.groups == 1 || p.in_channels == p.out_channels);
}

int64_t WinogradDepth(const ConvProblem& p) { return std::lcm(p.in_channels / p.groups, kPanel); }

int64_t WinogradTileCount(const ConvProblem& p, WinogradTile tile) {
  const int64_t step = TileStep(p, tile);
  return p.batch * TilesAlong(p.out_height, step, p.dilation) *
         TilesAlong(p.out_width, step, p.dilation);
}

std::unique_ptr<Convolution> MakeWinograd(const ConvProblem& problem, const Packer& weights,
                                          WinogradTile tile, VectorWidth width) {
  return std::make_unique<WinogradConv>(problem, weights, tile, width);
}

}  // namespace netparity::simd
