#include "check/exports/examples.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "graph/error.h"
#include "graph/support/random.h"

namespace netparity {
namespace {

using search::Fit;
using search::Relation;
using Names = std::vector<std::string>;

bool IsMask(const Tensor& example) {
  for (int64_t i = 0; i < example.size(); ++i) {
    if (example.At(i) != 0 && example.At(i) != 1) return false;
  }
  return true;
}

// A mask goes on as it ends, and so gains no holes. Other values come again from other places,
// since equal rows would hide a fault that mixes them up.
Tensor Extended(const Tensor& example, const Shape& shape) {
  if (shape == example.shape()) return example;
  if (example.size() == 0) return Tensor::Filled({example.dtype(), shape}, 1);
  Tensor result(TensorType{example.dtype(), shape});
  const size_t bytes = ByteSize(example.dtype());
  const bool is_mask = IsMask(example);
  Random random(/*seed=*/0);
  for (int64_t index = 0; index < result.size(); ++index) {
    int64_t from = 0;
    int64_t stride = 1;
    bool is_beyond = false;
    for (int64_t axis = std::ssize(shape) - 1, rest = index; axis >= 0; rest /= shape[axis--]) {
      const int64_t extent = example.shape()[axis];
      is_beyond |= rest % shape[axis] >= extent;
      from += std::min(rest % shape[axis], extent - 1) * stride;
      stride *= extent;
    }
    if (is_beyond && !is_mask) from = static_cast<int64_t>(random.Word() % example.size());
    std::memcpy(static_cast<char*>(result.mutable_data()) + (index * bytes),
                static_cast<const char*>(example.data()) + (from * bytes), bytes);
  }
  return result;
}

// The ways in which other tied dimensions could follow `leader`, the likeliest first.
std::vector<std::vector<Relation>> Guesses(const std::string& leader, const Names& tied,
                                           const Names& all, const Sizes& sizes) {
  std::vector<std::vector<Relation>> guesses(1);
  for (const std::string& other : tied) {
    if (other == leader) continue;
    if (sizes.at(other) == sizes.at(leader)) guesses[0].push_back({other, {leader}});
    for (const std::string& third : all) {
      if (third != leader && third != other &&
          sizes.at(other) == sizes.at(leader) + sizes.at(third))
        guesses.push_back({{other, {leader, third}}});
    }
    guesses.push_back({{other, {leader}, false, sizes.at(other) - sizes.at(leader)}});
  }
  return guesses;
}

}  // namespace

Examples::Examples(NamedTensors values, const Interface& interface) : values_(std::move(values)) {
  Names names;
  std::ranges::transform(interface.inputs, std::back_inserter(names), &Declaration::name);
  Names unread_notes;
  NameGivenValues(names, values_, unread_notes);
  for (auto& [name, value] : values_) {
    const auto input = std::ranges::find(interface.inputs, name, &Declaration::name);
    Require(input != interface.inputs.end(), "there is no input named {}; the inputs are: {}", name,
            fmt::join(names, ", "));
    Require(input->Admits(value.shape()), "the input {} must have shape {}, got {}", name,
            input->ShapeText(), ToString(value.shape()));
    value = value.ConvertedTo(WideType(input->dtype.value_or(value.dtype())));
  }
}

void Examples::AddShapes(const Interface& interface, ImportOptions& options) const {
  for (const Declaration& input : interface.inputs) {
    if (!input.shape && values_.contains(input.name) && !options.ShapeOf(input.name))
      options.input_shapes.emplace(input.name, values_.at(input.name).shape());
  }
}

Sizes Examples::SizesOf(const search::Dimensions& dimensions) const {
  Interface fixed;
  for (const auto& [name, value] : values_) {
    std::vector<DeclaredExtent>& shape = fixed.inputs.emplace_back(name).shape.emplace();
    for (const int64_t size : value.shape()) shape.push_back({size});
  }
  Sizes sizes = dimensions.FixedBy(fixed);
  for (const search::Dimension& open : dimensions.open())
    sizes[open.name] = std::clamp(sizes[open.name], open.least, open.most);
  return sizes;
}

NamedTensors Examples::At(const search::Dimensions& dimensions, const Sizes& sizes) const {
  const ByName<Shape> shapes = dimensions.ShapesAt(sizes);
  NamedTensors resized;
  for (const auto& [name, value] : values_)
    resized.emplace(name, shapes.contains(name) ? Extended(value, shapes.at(name)) : value);
  return resized;
}

Fit FitByAsking(const search::Dimensions& dimensions, const Sizes& first,
                const std::function<bool(const Sizes&)>& accepts) {
  const auto can_change = [&](const Fit& fit, const std::string& name) {
    return std::ranges::any_of(std::array{first.at(name) + 1, 2 * first.at(name)},
                               [&](int64_t size) {
                                 Sizes sizes = first;
                                 sizes[name] = size;
                                 sizes = fit.Related(sizes);
                                 return dimensions.Allow(sizes) && accepts(sizes);
                               });
  };
  Fit fit = {first};
  Names all;
  std::ranges::transform(dimensions.open(), std::back_inserter(all), &search::Dimension::name);
  Names tied = all;
  std::erase_if(tied,
                [&](const std::string& name) { return all.size() == 1 || can_change(fit, name); });
  while (tied.size() > 1) {
    const std::string leader = tied.front();
    for (const std::vector<Relation>& guess : Guesses(leader, tied, all, first)) {
      Fit further = fit;
      further.relations.insert(further.relations.end(), guess.begin(), guess.end());
      if (guess.empty() || !can_change(further, leader)) continue;
      fit = further;
      break;
    }
    std::erase_if(tied,
                  [&](const std::string& name) { return name == leader || !fit.IsFree(name); });
  }
  return fit;
}

}  // namespace netparity
