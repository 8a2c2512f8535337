#include "check/search/sizes/size_list.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

namespace netparity::search {
namespace {

using Numbers = std::set<int64_t>;

// A larger constant is more likely the fill of a mask than a length.
constexpr double kLongest = 8192;

void AddLiteral(const Tensor& constant, bool meets_size, Numbers& numbers) {
  constexpr int64_t kMostElements = 6;
  if (constant.size() > kMostElements) {
    // A table of positions, or a stored mask.
    if (meets_size) numbers.insert(constant.shape().begin(), constant.shape().end());
    return;
  }
  for (int64_t i = 0; i < constant.size() && (meets_size || !IsFloat(constant.dtype())); ++i) {
    const double value = std::abs(constant.At(i));
    if (value == std::floor(value) && value <= kLongest)
      numbers.insert(static_cast<int64_t>(value));
  }
}

struct Constants {
  // Those that a size or a position meets, and the other small integers.
  Numbers met;
  Numbers all;
};

Constants ConstantsOf(const Trace& trace) {
  Constants constants;
  std::set<std::string> from_sizes;
  for (const TracedNode& node : trace) {
    const auto is_size = [&](const TracedValue& value) { return from_sizes.contains(value.name); };
    const bool meets_size = std::ranges::any_of(node.inputs, is_size);
    if (node.is_folded() && (meets_size || node.type == "Shape")) {
      for (const TracedValue& output : node.outputs) from_sizes.insert(output.name);
    }
    for (const TracedValue& input : node.inputs) {
      if (!input.constant || is_size(input)) continue;
      AddLiteral(*input.constant, meets_size, constants.all);
      // The other extents of a shape are only written beside the size.
      if ((meets_size && node.type != "Concat") || node.type == "Slice")
        AddLiteral(*input.constant, meets_size, constants.met);
    }
  }
  return constants;
}

class Lister {
 public:
  Lister(const Dimensions& dimensions, const Fit& fit) : dimensions_(&dimensions), fit_(&fit) {
    std::ranges::copy_if(dimensions.open(), std::back_inserter(free_),
                         [&](const Dimension& dimension) { return fit.IsFree(dimension.name); });
  }

  // Each free dimension at size(the dimension, its first size).
  void AddAll(const std::function<int64_t(const Dimension&, int64_t)>& size) {
    Sizes sizes = fit_->sizes;
    for (const Dimension& dimension : free_)
      sizes[dimension.name] =
          std::clamp(size(dimension, sizes[dimension.name]), dimension.least, dimension.most);
    Add(sizes);
  }

  // One after another, with the rest as they were at first.
  void AddEach(int64_t size, bool batches_too = true) {
    const bool has_length = !std::ranges::all_of(free_, &Dimension::is_batch);
    for (const Dimension& changed : free_) {
      if (changed.is_batch && has_length && !batches_too) continue;
      AddAll([&](const Dimension& dimension, int64_t first) {
        constexpr int64_t kLong = 64;
        if (dimension.name == changed.name) return size;
        return dimension.is_batch && size > kLong ? 1 : first;
      });
    }
  }

  void AddAround(const Numbers& constants, bool batches_too) {
    for (const int64_t offset : {1, 0, -1}) {
      for (const int64_t constant : constants) {
        if (constant > 2) AddEach(constant + offset, batches_too);
      }
    }
    // A cap or a window shows more the further it is passed.
    if (!constants.empty()) AddEach((2 * *constants.rbegin()) + 3, batches_too);
  }

  void AddReversed() {
    auto other = free_.rbegin();
    AddAll([&](const Dimension& /*dimension*/, int64_t /*first*/) {
      return fit_->sizes.at(other++->name);
    });
  }

  std::vector<Sizes> Finish() && { return std::move(list_); }

 private:
  void Add(const Sizes& wanted) {
    const Sizes sizes = fit_->Related(wanted);
    if (sizes != fit_->sizes && dimensions_->Allow(sizes) && std::ranges::count(list_, sizes) == 0)
      list_.push_back(sizes);
  }

  const Dimensions* dimensions_;
  const Fit* fit_;
  std::vector<Dimension> free_;
  std::vector<Sizes> list_;
};

}  // namespace

std::vector<Sizes> SizesToTry(const Dimensions& dimensions, const Fit& fit, const Trace& model,
                              const Trace& candidate, const Ints& landmarks) {
  const Constants ours = ConstantsOf(model);
  const Constants theirs = ConstantsOf(candidate);
  Numbers met = ours.met;
  met.insert(theirs.met.begin(), theirs.met.end());
  Numbers of_one;
  if (!candidate.empty())
    std::ranges::set_symmetric_difference(ours.all, theirs.all,
                                          std::inserter(of_one, of_one.end()));
  Numbers telling;
  std::ranges::set_intersection(met, of_one, std::inserter(telling, telling.end()));

  Lister list(dimensions, fit);
  const auto add_beyond = [&](int64_t step) {
    list.AddAll([&](const Dimension& dimension, int64_t first) {
      return first + (dimension.is_batch ? 1 : step);
    });
  };
  add_beyond(1);
  list.AddAll([](const Dimension& /*dimension*/, int64_t /*first*/) { return 1; });
  list.AddAround(telling, /*batches_too=*/true);
  list.AddAll([](const Dimension& dimension, int64_t first) {
    return dimension.is_batch ? first : (2 * first) + 23;
  });
  // The first size may be the least of those that the model takes multiples of.
  list.AddAll([](const Dimension& dimension, int64_t first) {
    return dimension.is_batch ? first : 2 * first;
  });
  for (const int64_t step : {fit.unit, int64_t{2}, int64_t{3}}) add_beyond(step);
  list.AddAll([](const Dimension& dimension, int64_t first) {
    // A cache starts empty.
    const bool is_cache = absl::StrContainsIgnoreCase(dimension.name, "past") ||
                          absl::StrContainsIgnoreCase(dimension.name, "cache");
    return is_cache ? 0 : first;
  });
  list.AddEach(1);
  list.AddReversed();
  for (const int64_t size : {4, 8, 3})
    list.AddAll([&](const Dimension& /*dimension*/, int64_t /*first*/) { return size; });
  list.AddAll([](const Dimension& dimension, int64_t first) {
    return dimension.is_batch ? 1 : std::max<int64_t>(first / 2, 1);
  });
  for (const int64_t size : {2, 17, 40}) list.AddEach(size);
  list.AddAround({landmarks.begin(), landmarks.end()}, /*batches_too=*/true);
  list.AddAround(met, /*batches_too=*/false);
  list.AddEach(300, /*batches_too=*/false);
  list.AddAround(of_one, /*batches_too=*/false);
  for (const int64_t size : {64, 1030, 4100}) list.AddEach(size, /*batches_too=*/false);
  return std::move(list).Finish();
}

}  // namespace netparity::search
