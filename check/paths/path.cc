#include "check/paths/path.h"

#include <algorithm>
#include <cmath>

namespace netparity {

bool Path::SelectsNothing() const {
  const auto counts = [&](bool some) {
    return std::ranges::any_of(turns, [&](const Turn& turn) {
      return turn.kind == Question::Kind::kCount && (turn.answer.At(0) > 0) == some;
    });
  };
  const auto is_empty = [](const GraphOutput& output) {
    return output.value.type().element_count() == 0;
  };
  return counts(false) && (!counts(true) || std::ranges::any_of(whole->outputs(), is_empty));
}

double Path::LargestSize() const {
  double largest = 0;
  for (const Turn& turn : turns)
    largest =
        std::max(largest, turn.kind == Question::Kind::kSize ? LargestSizeIn(turn.answer) : 0);
  return largest;
}

double LargestSizeIn(const Tensor& answer) {
  double largest = 0;
  for (int64_t i = 0; i < answer.size(); ++i) {
    if (std::abs(answer.At(i)) < INT32_MAX) largest = std::max(largest, std::abs(answer.At(i)));
  }
  return largest;
}

std::string WithoutTrips(std::string_view node) {
  std::string name(node);
  for (size_t end = name.find("]/body/"); end != std::string::npos;
       end = name.find("]/body/", end)) {
    const size_t start = name.find_last_not_of("0123456789", end - 1);
    const bool is_trip = start != std::string::npos && name[start] == '[';
    if (is_trip) name.erase(start, end + 1 - start);
    end = is_trip ? start : end + 1;
  }
  return name;
}

}  // namespace netparity
