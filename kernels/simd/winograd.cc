#include "kernels/simd/winograd.h"

#include <omp.h>

#include <algorithm>
#include <array>

#include "kernels/simd/winograd_phases.h"

namespace netparity::simd {
namespace {

int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

int64_t TileCount(const ConvProblem& p) {
  return p.batch * CeilDiv(p.out_height, kTileOut) * CeilDiv(p.out_width, kTileOut);
}

TilePosition PositionOf(const ConvProblem& p, int64_t tile) {
  const int64_t across = CeilDiv(p.out_width, kTileOut);
  const int64_t down = CeilDiv(p.out_height, kTileOut);
  return {tile / (across * down), tile / across % down * kTileOut, tile % across * kTileOut};
}

// The polynomial at each point, divided by the product of that point's distances to the others.
std::array<double, kTileIn> WeightTransform(double g0, double g1, double g2) {
  const auto at = [&](double x) { return g0 + (g1 * x) + (g2 * x * x); };
  return {g0, at(kNear) / -1.5, at(-kNear) / -1.5, at(kFar) / 6, at(-kFar) / 6, g2};
}

Tensor TransformWeights(std::span<const float> weights, int64_t in, int64_t out) {
  Tensor packed(TensorType{DType::kF32, {kPoints, out / kPanel, in, kPanel}});
  float* to = packed.mutable_values<float>().data();
#pragma omp parallel for default(none) shared(weights, in, out, to)
  for (int64_t line = 0; line < out / kPanel * in; ++line) {
    // A whole cache line of each point at a time; the points lie a power of two apart.
    std::array<std::array<float, kPanel>, kPoints> lines{};
    for (int64_t lane = 0; lane < kPanel; ++lane) {
      const float* g = &weights[((((line / in * kPanel) + lane) * in) + (line % in)) * 9];
      const std::array rows = {WeightTransform(g[0], g[1], g[2]), WeightTransform(g[3], g[4], g[5]),
                               WeightTransform(g[6], g[7], g[8])};
      for (int64_t j = 0; j < kTileIn; ++j) {
        const std::array column = WeightTransform(rows[0][j], rows[1][j], rows[2][j]);
        for (int64_t i = 0; i < kTileIn; ++i)
          lines[(i * kTileIn) + j][lane] = static_cast<float>(column[i]);
      }
    }
    for (int64_t point = 0; point < kPoints; ++point) {
      std::copy_n(lines[point].data(), kPanel, to + (point * in * out) + (line * kPanel));
    }
  }
  return packed;
}

void WaitForAll(int64_t parts) {
  if (parts == 1) return;
#pragma omp barrier
}

}  // namespace

bool WinogradConv::Suits(const ConvProblem& p) {
  // With fewer channels the transforms outweigh the saving. With fewer tiles, reading weights that
  // are four times as large does.
  constexpr int64_t kLeastChannels = 32;
  constexpr int64_t kLeastTiles = 12;
  const bool tiles_are_half_full =
      2 * p.batch * p.out_height * p.out_width >= TileCount(p) * kTileOut * kTileOut;
  return p.in_channels % kPanel == 0 && p.out_channels % kPanel == 0 &&
         std::min(p.in_channels, p.out_channels) >= kLeastChannels && TileCount(p) >= kLeastTiles &&
         tiles_are_half_full;
}

WinogradConv::WinogradConv(const ConvProblem& problem, std::span<const float> weights,
                           VectorWidth width)
    : problem_(problem),
      phases_(&PhasesFor(width)),
      weights_(TransformWeights(weights, problem.in_channels, problem.out_channels)),
      zeros_(
          Tensor::Filled({DType::kF32, {std::max(problem.in_channels, problem.out_channels)}}, 0)),
      threads_(omp_get_max_threads()) {
  // A thread's own block stays in its cache through all three phases, but each block reads all the
  // weights. Where those are large or tiles are few, the threads split the weights instead.
  constexpr int64_t kOwnTiles = 24;
  constexpr int64_t kSharedTiles = 60;
  constexpr size_t kCachedWeightBytes = 3 << 20;
  const int64_t tiles = TileCount(problem);
  shared_blocks_ = weights_.byte_size() > kCachedWeightBytes || tiles < kOwnTiles * threads_;
  const int64_t mine = shared_blocks_ ? tiles : CeilDiv(tiles, threads_);
  block_tiles_ = CeilDiv(mine, CeilDiv(mine, shared_blocks_ ? kSharedTiles : kOwnTiles + 1));
}

// One more cache line keeps the 36 points out of each other's cache sets.
int64_t WinogradConv::PointStride(int64_t channels) const {
  return (block_tiles_ * channels) | kPanel;
}

int64_t WinogradConv::BlockFloats() const {
  return kPoints * (PointStride(problem_.in_channels) + PointStride(problem_.out_channels));
}

size_t WinogradConv::scratch_bytes() const {
  return BlockFloats() * (shared_blocks_ ? 1 : threads_) * sizeof(float);
}

void WinogradConv::Run(const ConvData& data, void* scratch) const {
  ConvData with_bias = data;
  if (data.bias == nullptr) with_bias.bias = zeros_.values<float>().data();
  const int64_t tiles = TileCount(problem_);
#pragma omp parallel num_threads(threads_) default(none) shared(with_bias, scratch, tiles)
  {
    const int64_t thread = omp_get_thread_num();
    const int64_t threads = omp_get_num_threads();
    const int64_t team = shared_blocks_ ? 0 : thread;
    const int64_t teams = shared_blocks_ ? 1 : threads;
    const int64_t end = tiles * (team + 1) / teams;
    for (int64_t first = tiles * team / teams; first < end; first += block_tiles_) {
      RunBlock(with_bias, static_cast<float*>(scratch) + (team * BlockFloats()), first,
               std::min(block_tiles_, end - first), thread - team, threads / teams);
    }
  }
}

void WinogradConv::RunBlock(const ConvData& data, float* scratch, int64_t first, int64_t count,
                            int64_t part, int64_t parts) const {
  const int64_t in = problem_.in_channels;
  const int64_t out = problem_.out_channels;
  float* points = scratch;
  float* products = scratch + (kPoints * PointStride(in));
  const int64_t begin = count * part / parts;
  const int64_t end = count * (part + 1) / parts;

  for (int64_t i = begin; i < end; ++i) {
    phases_->transform_input(problem_, PositionOf(problem_, first + i), data.x,
                             zeros_.values<float>().data(), points + (i * in), PointStride(in));
  }
  WaitForAll(parts);
  for (int64_t point = kPoints * part / parts; point < kPoints * (part + 1) / parts; ++point) {
    phases_->multiply(points + (point * PointStride(in)),
                      &weights_.values<float>()[point * in * out],
                      products + (point * PointStride(out)), count, in, out);
  }
  // The next block's first phase touches only `points`, so it needs no wait of its own.
  WaitForAll(parts);
  for (int64_t i = begin; i < end; ++i) {
    phases_->transform_output(problem_, PositionOf(problem_, first + i), products + (i * out),
                              PointStride(out), data);
  }
}

}  // namespace netparity::simd
