#include "formats/onnx/lowering/streams.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace netparity::onnx {
namespace {

int64_t StreamOf(const DrawSite& site) { return site.draw.stream; }

bool HasNamesake(const Body& main, const DrawSite& rival) {
  return std::ranges::any_of(main.steps, [&](const Body::Step& step) {
    return (Draws(step) || step.type == "Dropout") &&
           (step.name == rival.node || std::ranges::count(step.proto->output(), rival.output) > 0);
  });
}

}  // namespace

int64_t ChooseStream(const DrawSite& site, std::optional<float> seed,
                     const std::vector<DrawSite>& earlier, const std::vector<DrawSite>& rivals,
                     const Body& main) {
  const auto is_free = [&](const DrawSite& rival) {
    return rival.draw.is_normal == site.draw.is_normal &&
           std::ranges::count(earlier, StreamOf(rival), StreamOf) == 0;
  };
  const auto first_free = [&](const auto& fits) {
    return std::ranges::find_if(
        rivals, [&](const DrawSite& rival) { return is_free(rival) && fits(rival); });
  };
  auto twin = first_free([&](const DrawSite& rival) { return rival.node == site.node; });
  if (twin == rivals.end())
    twin = first_free([&](const DrawSite& rival) { return rival.output == site.output; });
  if (twin == rivals.end()) {
    twin = first_free([&](const DrawSite& rival) {
      return ElementCount(rival.draw.shape) == ElementCount(site.draw.shape) &&
             !HasNamesake(main, rival);
    });
  }
  if (twin != rivals.end()) return StreamOf(*twin);

  // Within a loop, a node that has a seed still draws other numbers each time.
  const bool is_in_loop = site.node.find("]/body/") != std::string::npos;
  if (seed && !is_in_loop)
    return 0 <= *seed && *seed < 0x1p30 && *seed == std::floor(*seed)
               ? static_cast<int64_t>(*seed)
               : std::bit_cast<int32_t>(*seed);
  constexpr int64_t kFirstUnseeded = int64_t{1} << 31;
  return kFirstUnseeded + std::ssize(rivals) + std::ssize(earlier);
}

}  // namespace netparity::onnx
