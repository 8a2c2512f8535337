#include "check/search/sizes/dimensions.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <cmath>

#include "graph/error.h"

namespace netparity::search {
namespace {

const std::vector<DeclaredExtent>& ExtentsOf(const Declaration& input) {
  static const std::vector<DeclaredExtent> kNone;
  return input.shape ? *input.shape : kNone;
}

bool IsCalledBatch(const std::string& name) {
  return absl::StrContainsIgnoreCase(name, "batch") || absl::EqualsIgnoreCase(name, "b");
}

// Calls visit(input, axis) for each extent that is open.
template <typename Visit>
void ForEachOpen(const std::vector<Declaration>& inputs, const Visit& visit) {
  for (const Declaration& input : inputs) {
    for (size_t axis = 0; axis < ExtentsOf(input).size(); ++axis) {
      if (!ExtentsOf(input)[axis].size) visit(input, axis);
    }
  }
}

}  // namespace

Dimensions::Dimensions(const Interface& interface, const ImportOptions& given,
                       const Assumptions& assumptions)
    : inputs_(interface.inputs), given_(given), set_(given.dims) {
  ImportOptions named = given;
  std::vector<std::string> names;
  std::ranges::transform(inputs_, std::back_inserter(names), &Declaration::name);
  std::vector<std::string> unread_notes;
  NameGivenValues(names, named.input_values, unread_notes);
  bool names_a_batch = false;
  ForEachOpen(inputs_, [&](const Declaration& input, size_t axis) {
    names_a_batch |= IsCalledBatch(DimensionName(input, axis));
    // The import refuses a shape of another rank.
    if (const std::optional<Shape> shape = named.ShapeOf(input.name))
      set_.emplace(DimensionName(input, axis), axis < shape->size() ? (*shape)[axis] : 1);
  });
  ForEachOpen(inputs_, [&](const Declaration& input, size_t axis) {
    const std::string name = DimensionName(input, axis);
    if (set_.contains(name) || std::ranges::count(open_, name, &Dimension::name) > 0) return;
    Dimension& dimension = open_.emplace_back(
        name, !ExtentsOf(input)[axis].symbol.empty(),
        IsCalledBatch(name) || (!names_a_batch && axis == 0 && ExtentsOf(input).size() > 1));
    const auto assumed = assumptions.of.find(name);
    if (assumed == assumptions.of.end() || !assumed->second.range) return;
    const auto whole = [&](double size) { return std::clamp<double>(size, -1, INT32_MAX); };
    dimension.least =
        std::max<int64_t>(0, std::lround(std::ceil(whole(assumed->second.range->low))));
    dimension.most = std::lround(std::floor(whole(assumed->second.range->high)));
    Require(dimension.least <= dimension.most, "the assumed range of {} holds no size", name);
  });
}

Sizes Dimensions::AllAt(int64_t size) const {
  Sizes sizes;
  for (const Dimension& dimension : open_)
    sizes[dimension.name] = std::clamp(size, dimension.least, dimension.most);
  return sizes;
}

bool Dimensions::Allow(const Sizes& sizes) const {
  return std::ranges::all_of(open_, [&](const Dimension& dimension) {
    const int64_t size = sizes.at(dimension.name);
    return dimension.least <= size && size <= dimension.most;
  });
}

ImportOptions Dimensions::At(const Sizes& sizes) const {
  ImportOptions options = given_;
  Sizes all = sizes;
  all.insert(set_.begin(), set_.end());
  ForEachOpen(inputs_, [&](const Declaration& input, size_t axis) {
    const std::string name = DimensionName(input, axis);
    if (!sizes.contains(name)) return;
    if (!ExtentsOf(input)[axis].symbol.empty()) {
      options.dims[name] = sizes.at(name);
      return;
    }
    Shape shape;
    for (const DeclaredExtent& extent : ExtentsOf(input))
      shape.push_back(extent.size ? *extent.size : all.at(DimensionName(input, shape.size())));
    options.input_shapes[input.name] = shape;
  });
  return options;
}

ByName<Shape> Dimensions::ShapesAt(const Sizes& sizes) const {
  Sizes all = sizes;
  all.insert(set_.begin(), set_.end());
  all.merge(AllAt(1));
  ByName<Shape> shapes;
  for (const Declaration& input : inputs_) {
    if (!input.shape) continue;
    Shape& shape = shapes[input.name];
    for (const DeclaredExtent& extent : *input.shape)
      shape.push_back(extent.size ? *extent.size : all.at(DimensionName(input, shape.size())));
  }
  return shapes;
}

Sizes Dimensions::FixedBy(const Interface& other) const {
  Sizes sizes = AllAt(1);
  ForEachOpen(inputs_, [&](const Declaration& input, size_t axis) {
    const auto theirs = std::ranges::find(other.inputs, input.name, &Declaration::name);
    const auto size = sizes.find(DimensionName(input, axis));
    if (size != sizes.end() && theirs != other.inputs.end() && axis < ExtentsOf(*theirs).size())
      size->second = ExtentsOf(*theirs)[axis].size.value_or(size->second);
  });
  return sizes;
}

int64_t Dimensions::Longest(const Sizes& sizes) const {
  int64_t longest = 0;
  for (const auto& [name, size] : set_) longest = std::max(longest, IsCalledBatch(name) ? 0 : size);
  for (const Dimension& dimension : open_) {
    if (!dimension.is_batch && sizes.contains(dimension.name))
      longest = std::max(longest, sizes.at(dimension.name));
  }
  return longest;
}

std::string DimensionName(const Declaration& input, size_t axis) {
  const std::string& symbol = ExtentsOf(input)[axis].symbol;
  return symbol.empty() ? fmt::format("{}[{}]", input.name, axis) : symbol;
}

bool HasDimension(const Interface& interface, const std::string& name) {
  bool found = false;
  ForEachOpen(interface.inputs, [&](const Declaration& input, size_t axis) {
    found |= DimensionName(input, axis) == name;
  });
  return found;
}

}  // namespace netparity::search
