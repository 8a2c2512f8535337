// Picks and reorders the channels of pixels.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/simd/vector_width.h"

namespace netparity::simd {

struct ChannelSource {
  size_t source;
  int64_t channel;
};

class Shuffle {
 public:
  // The result and every source must have so many.
  static constexpr int64_t kLeastChannels = 16;

  // The lanes that one vector of the result takes from one vector of a source.
  struct Piece {
    size_t source;
    int64_t from;
    int64_t to;
    // Negative for a lane that another piece fills.
    std::array<int32_t, kLeastChannels> lanes;
    // Of those with the same `to`.
    bool is_first;
  };

  // `channels` says where each channel of the result is, and `widths` how many each source has.
  Shuffle(std::span<const ChannelSource> channels, std::vector<int64_t> widths, VectorWidth width);

  // Pixels [first, end), on the calling thread.
  void Run(const void* const* sources, int64_t first, int64_t end, float* result) const;

 private:
  std::vector<Piece> pieces_;
  std::vector<int64_t> widths_;
  int64_t channels_;
  void (*move_)(const Piece& piece, const float* from, int64_t from_stride, float* to,
                int64_t to_stride, int64_t pixels);
};

}  // namespace netparity::simd
