#include "formats/onnx/lowering/streams.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>
#include <unordered_set>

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

std::set<std::string> NeighboursOf(const Body::Step& step, const Body& body) {
  std::set<std::string> names(step.proto->input().begin(), step.proto->input().end());
  const std::string& drawn = step.proto->output(0);
  const auto last = body.last_readers.find(drawn);
  if (last == body.last_readers.end()) return names;
  for (size_t i = &step - body.steps.data(); i <= last->second && i < body.steps.size(); ++i) {
    const Body::Step* reader = &body.steps[i];
    if (std::ranges::count(reader->proto->input(), drawn) == 0) continue;
    names.insert(reader->name);
    names.insert(reader->proto->input().begin(), reader->proto->input().end());
    names.insert(reader->proto->output().begin(), reader->proto->output().end());
  }
  return names;
}

int64_t ChooseStream(const DrawSite& site, const std::vector<DrawSite>& earlier,
                     const std::vector<DrawSite>& rivals, const Body& main) {
  const std::optional<float> seed = site.seed;
  std::unordered_set<int64_t> taken;
  for (const DrawSite& other : earlier) {
    if (seed && other.seed == seed) return StreamOf(other);
    taken.insert(StreamOf(other));
  }
  const auto is_free = [&](const DrawSite& rival) {
    return rival.draw.is_normal == site.draw.is_normal && !taken.contains(StreamOf(rival));
  };
  const auto first_free = [&](const auto& fits) {
    return std::ranges::find_if(
        rivals, [&](const DrawSite& rival) { return is_free(rival) && fits(rival); });
  };
  auto twin = first_free([&](const DrawSite& rival) { return rival.node == site.node; });
  if (twin == rivals.end())
    twin = first_free([&](const DrawSite& rival) { return rival.output == site.output; });
  // Inlining a function puts a prefix before the names of its values.
  if (twin == rivals.end())
    twin = first_free([&](const DrawSite& rival) {
      const std::string inner = rival.output.substr(rival.output.rfind('/') + 1);
      return rival.node.find('/') != std::string::npos && site.output.ends_with("_" + inner);
    });
  if (twin != rivals.end()) return StreamOf(*twin);
  // The first of those that have the most in common with it.
  int64_t most = -1;
  for (auto rival = rivals.begin(); rival != rivals.end(); ++rival) {
    const int64_t common = std::ranges::count_if(
        site.neighbours, [&](const std::string& name) { return rival->neighbours.contains(name); });
    if (common > most && is_free(*rival) &&
        ElementCount(rival->draw.shape) == ElementCount(site.draw.shape) &&
        !HasNamesake(main, *rival))
      std::tie(twin, most) = std::pair(rival, common);
  }
  if (twin != rivals.end()) return StreamOf(*twin);

  if (seed)
    return 0 <= *seed && *seed < 0x1p30 && *seed == std::floor(*seed)
               ? static_cast<int64_t>(*seed)
               : std::bit_cast<int32_t>(*seed);
  constexpr int64_t kFirstUnseeded = int64_t{1} << 31;
  return kFirstUnseeded + std::ssize(rivals) + std::ssize(earlier);
}

}  // namespace netparity::onnx
