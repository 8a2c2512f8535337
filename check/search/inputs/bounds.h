// Interval arithmetic: what a value can be at most and at least, given ranges for the inputs.
#pragma once

#include <functional>
#include <unordered_map>

#include "check/data/inputs.h"

namespace netparity::search {

// One range holds for all the elements of a value. It may be too wide, and is never too narrow by
// more than rounding.
class Bounds {
 public:
  explicit Bounds(std::function<ValueRange(Value input)> of_input)
      : of_input_(std::move(of_input)) {}

  // All values must be of one graph.
  ValueRange Of(Value value);

 private:
  std::function<ValueRange(Value)> of_input_;
  std::unordered_map<size_t, ValueRange> known_;
};

}  // namespace netparity::search
