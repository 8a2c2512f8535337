#include "kernels/cpu/joins/joins.h"

#include <utility>

namespace netparity::cpu {
namespace {

std::optional<Join> JoinWithActivation(Stretch stretch) {
  const Step& first = *stretch.Next();
  if (!SketchOf(first)->run_activated) return std::nullopt;
  stretch.TakeNext();
  const Step* second = stretch.Next();
  if (second == nullptr || !SketchOf(*second)->activation || !stretch.FeedsOnly(0))
    return std::nullopt;
  stretch.TakeNext();
  Join join = stretch.ToJoin(
      first.kernel.scratch_bytes,
      [&first, second, inputs = stretch.Inputs()](const Buffers& whole) -> BoundKernel {
        return [run = &SketchOf(first)->run_activated, activation = SketchOf(*second)->activation,
                buffers = BuffersOf(first, inputs, whole)](Data /*data*/) {
          (*run)(buffers, activation);
        };
      });
  stretch.AllowOverwrite(first, join);
  return join;
}

}  // namespace

std::vector<Join> FindJoins(std::span<const Step> steps, std::span<const size_t> last_reads) {
  std::vector<Join> joins;
  for (size_t first = 0; first < steps.size(); ++first) {
    if (steps[first].kernel.is_view() || SketchOf(steps[first]) == nullptr) continue;
    for (const auto find :
         {JoinMovesWithReader, JoinChannelMoves, JoinWithActivation, JoinInBands}) {
      std::optional<Join> join = find(Stretch(steps, last_reads, first));
      if (!join) continue;
      first = join->end - 1;
      joins.push_back(*std::move(join));
      break;
    }
  }
  return joins;
}

}  // namespace netparity::cpu
