// The vectorised parts of WinogradConv, compiled once for each instruction set.
//
// Transformed, a tile of 6x6 input pixels is 36 independent "points", and the convolution is one
// matrix product for each point.
#pragma once

#include <numbers>

#include "kernels/simd/layers/winograd.h"

namespace netparity::simd {

// A small tile's polynomials are evaluated at 0, +-1 and infinity, and a large one's at 0, +-kNear,
// +-kFar and infinity. These give half the error of the textbook 1 and 2.
inline constexpr double kNear = std::numbers::sqrt2 / 2;
inline constexpr double kFar = std::numbers::sqrt2;

// Of the tile's first output pixel. The others lie the dilation apart.
struct TilePosition {
  int64_t image;
  int64_t row;
  int64_t column;
};

struct WinogradPhases {
  // Writes the part's channels of point p at points + p * stride.
  void (*transform_input)(const ConvProblem& problem, const TilePosition& tile,
                          const ImagePart& part, const float* zeros, float* points, int64_t stride);
  // The bias is not null here.
  void (*transform_output)(const ConvProblem& problem, const TilePosition& tile,
                           const float* products, int64_t stride, const ConvData& data);
};

const WinogradPhases& PhasesFor(WinogradTile tile, int64_t kernel, VectorWidth width);

}  // namespace netparity::simd
