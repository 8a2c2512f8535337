#include "check/decoders/sizes.h"

#include <algorithm>

#include "graph/error.h"

namespace netparity {
namespace {

using search::Relation;

struct Extent {
  const Declaration* input;
  int64_t axis;

  std::string name() const { return search::DimensionName(*input, axis); }
};

class Relations {
 public:
  explicit Relations(const search::Dimensions& dimensions)
      : dimensions_(&dimensions), shapes_(dimensions.ShapesAt({})) {}

  bool IsOpen(const Extent& extent) const {
    const std::string name = extent.name();
    return !extent.input->shape.value()[extent.axis].size &&
           std::ranges::count(dimensions_->open(), name, &search::Dimension::name) > 0 &&
           std::ranges::count(list_, name, &Relation::dimension) == 0;
  }

  // Of one that is not open.
  int64_t SizeOf(const Extent& extent) const { return shapes_.at(extent.input->name)[extent.axis]; }

  // Unless the user has set it, it is the sum of the terms and the offset.
  void Add(const Extent& sum, std::initializer_list<Extent> terms, int64_t offset = 0) {
    Relation relation = {.dimension = sum.name(), .offset = offset};
    for (const Extent& term : terms) {
      const auto known = std::ranges::find(list_, term.name(), &Relation::dimension);
      if (IsOpen(term) || known != list_.end()) {
        relation.sources.push_back(term.name());
      } else {
        relation.offset += SizeOf(term);
      }
    }
    if (IsOpen(sum) && std::ranges::count(relation.sources, relation.dimension) == 0)
      list_.push_back(relation);
  }

  std::vector<Relation> Take() && { return std::move(list_); }

 private:
  const search::Dimensions* dimensions_;
  ByName<Shape> shapes_;
  std::vector<Relation> list_;
};

// None if the model refuses one token with no past.
std::optional<Graph> FirstCall(const Player& player) {
  const Tensor one = Tensor::Of<int64_t>({1, 1}, {1});
  try {
    return player.Import(player.FirstInputs({one, one, {1}}), nullptr);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void AddWidths(const Player& player, Relations& relations) {
  const std::string batch = Extent{&player.decoder().tokens, 0}.name();
  std::vector<std::pair<const Cache*, Extent>> widths;
  for (const Cache& cache : player.decoder().caches) {
    for (int64_t axis = 1; axis < std::ssize(cache.past.shape.value()); ++axis) {
      const Extent extent = {&cache.past, axis};
      if (axis != cache.axis && extent.name() != batch && relations.IsOpen(extent))
        widths.emplace_back(&cache, extent);
    }
  }
  const std::optional<Graph> graph = widths.empty() ? std::nullopt : FirstCall(player);
  for (size_t i = 0; graph && i < widths.size(); ++i) {
    const auto& [cache, extent] = widths[i];
    const Value present = graph->FindOutput(cache->present).value();
    if (extent.axis < present.rank()) relations.Add(extent, {}, present.shape()[extent.axis]);
  }
}

}  // namespace

std::vector<Relation> RelationsOf(const Player& player, const search::Dimensions& dimensions) {
  const Decoder& decoder = player.decoder();
  const Extent batch = {&decoder.tokens, 0};
  const Extent length = {&decoder.tokens, 1};
  const Extent past = {&decoder.first_cache().past, decoder.first_cache().axis};
  Relations relations(dimensions);
  if (decoder.mask) {
    const Extent total = {&*decoder.mask, 1};
    if (!relations.IsOpen(total) && !relations.IsOpen(length))
      relations.Add(past, {},
                    std::max<int64_t>(relations.SizeOf(total) - relations.SizeOf(length), 0));
    relations.Add({&*decoder.mask, 0}, {batch});
    relations.Add(total, {past, length});
  }
  if (decoder.positions) {
    relations.Add({&*decoder.positions, 0}, {batch});
    relations.Add({&*decoder.positions, 1}, {length});
  }
  if (decoder.places) relations.Add({&*decoder.places, 0}, {length});
  for (const Cache& cache : decoder.caches) {
    if (!cache.is_cross) relations.Add({&cache.past, cache.axis}, {past});
  }
  AddWidths(player, relations);
  return std::move(relations).Take();
}

std::vector<Sizes> PrefillAndStep(const Decoder& decoder, const search::Dimensions& dimensions,
                                  const search::Fit& fit) {
  const Extent past = {&decoder.first_cache().past, decoder.first_cache().axis};
  std::vector<Sizes> list;
  for (const auto& [extent, size] :
       {std::pair(past, 0), std::pair(Extent{&decoder.tokens, 1}, 1)}) {
    Sizes sizes = fit.sizes;
    if (!sizes.contains(extent.name())) continue;
    sizes[extent.name()] = size;
    if (dimensions.Allow(fit.Related(sizes))) list.push_back(fit.Related(sizes));
  }
  return list;
}

}  // namespace netparity
