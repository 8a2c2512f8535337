#include "kernels/simd/shuffle.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/shuffle.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

[[maybe_unused]] void Move(const Shuffle::Piece& piece, const float* from, int64_t from_stride,
                           float* to, int64_t to_stride, int64_t pixels) {
  const hn::RebindToSigned<decltype(kTag)> tag;
  const auto lanes = hn::LoadU(tag, piece.lanes.data());
  const auto indices = hn::IndicesFromVec(kTag, hn::Max(lanes, hn::Zero(tag)));
  const auto is_kept = hn::RebindMask(kTag, hn::Lt(lanes, hn::Zero(tag)));
  for (const bool is_first = piece.is_first; pixels-- > 0; from += from_stride, to += to_stride) {
    const Vector moved = hn::TableLookupLanes(hn::LoadU(kTag, from), indices);
    hn::StoreU(is_first ? moved : hn::IfThenElse(is_kept, hn::LoadU(kTag, to), moved), kTag, to);
  }
}

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {

Shuffle::Shuffle(std::span<const ChannelSource> channels, std::vector<int64_t> widths,
                 VectorWidth width)
    : widths_(std::move(widths)),
      channels_(std::ssize(channels)),
      move_(NETPARITY_FOR_WIDTH(width, Move)) {
  const int64_t lanes = NETPARITY_FOR_WIDTH(width, kLanes);
  for (int64_t done = 0; done < channels_; done += lanes) {
    // A last vector that would not be full does some channels again.
    const int64_t to = std::min(done, channels_ - lanes);
    const size_t first = pieces_.size();
    for (int64_t lane = 0; lane < lanes; ++lane) {
      const auto [source, channel] = channels[to + lane];
      auto piece = std::find_if(pieces_.begin() + first, pieces_.end(), [&](const Piece& other) {
        return other.source == source && other.from <= channel && channel < other.from + lanes;
      });
      if (piece == pieces_.end()) {
        piece = pieces_.insert(
            piece, {source, std::min(channel, widths_[source] - lanes), to, {}, lane == 0});
        piece->lanes.fill(-1);
      }
      piece->lanes[lane] = static_cast<int32_t>(channel - piece->from);
    }
  }
}

void Shuffle::Run(const void* const* sources, int64_t first, int64_t end, float* result) const {
  for (const Piece& piece : pieces_) {
    const int64_t width = widths_[piece.source];
    move_(piece, static_cast<const float*>(sources[piece.source]) + (first * width) + piece.from,
          width, result + (first * channels_) + piece.to, channels_, end - first);
  }
}

}  // namespace netparity::simd
#endif
