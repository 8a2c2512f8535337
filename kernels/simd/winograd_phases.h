// The vectorised parts of WinogradConv, compiled once for each instruction set.
//
// A tile is 6x6 input pixels, which give 4x4 output pixels. Transformed, it is 36 independent
// "points", and the convolution is one matrix product for each point.
#pragma once

#include <numbers>

#include "kernels/simd/winograd.h"

namespace netparity::simd {

inline constexpr int64_t kTileIn = 6;
inline constexpr int64_t kTileOut = 4;
inline constexpr int64_t kPoints = kTileIn * kTileIn;
// Channels come in panels of one cache line.
inline constexpr int64_t kPanel = 16;

// The polynomials are evaluated at 0, +-kNear, +-kFar and infinity. These give half the error of
// the textbook 1 and 2.
inline constexpr double kNear = std::numbers::sqrt2 / 2;
inline constexpr double kFar = std::numbers::sqrt2;

// Of the tile's first output pixel.
struct TilePosition {
  int64_t image;
  int64_t row;
  int64_t column;
};

struct WinogradPhases {
  // Writes the channels of point p at points + p * stride.
  void (*transform_input)(const ConvProblem& problem, const TilePosition& tile, const float* x,
                          const float* zeros, float* points, int64_t stride);
  // products [tiles][out] = points [tiles][in] x weights [out / 16][in][16].
  void (*multiply)(const float* points, const float* weights, float* products, int64_t tiles,
                   int64_t in, int64_t out);
  // The bias is not null here.
  void (*transform_output)(const ConvProblem& problem, const TilePosition& tile,
                           const float* products, int64_t stride, const ConvData& data);
};

const WinogradPhases& PhasesFor(VectorWidth width);

}  // namespace netparity::simd
