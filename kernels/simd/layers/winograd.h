// A stride-1 convolution by Winograd's method. oneDNN has none for x86.
//
// It spreads NaN and infinity over a whole tile, so it is only for finite data.

#pragma once

#include <cstdint>
#include <memory>

#include "kernels/simd/layers/convolution.h"
#include "kernels/simd/vector_width.h"

namespace netparity::simd {

// The side of a tile of input pixels. Under a 3x3 kernel, 6 gives 4x4 results for a quarter of the
// multiplications, from weights that are four times as large; 4 gives 2x2 for 4/9 of them, from
// weights that are 16/9 as large. Under a 5x5 kernel, 6 gives 2x2 for 9/25 of them.
enum class WinogradTile : std::uint8_t { kSmall = 4, kLarge = 6 };

bool SuitsWinograd(const ConvProblem& problem, WinogradTile tile);
// How many channels of x each channel of the result is computed from. Narrow groups are taken a
// few at a time, with zeros between their weights.
int64_t WinogradDepth(const ConvProblem& problem);
int64_t WinogradTileCount(const ConvProblem& problem, WinogradTile tile);

std::unique_ptr<Convolution> MakeWinograd(const ConvProblem& problem, const Packer& weights,
                                          WinogradTile tile, VectorWidth width);

}  // namespace netparity::simd
