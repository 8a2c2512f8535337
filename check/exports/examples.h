// Inputs that the search starts from, and that bind it to nothing.
#pragma once

#include <functional>

#include "check/search/sizes/fitting.h"

namespace netparity {

class Examples {
 public:
  Examples() = default;
  // They come under any of the names that a given input may have. Throws if one fits no input.
  Examples(NamedTensors values, const Interface& interface);

  bool empty() const { return values_.empty(); }
  bool Has(const std::string& input) const { return values_.contains(input); }

  // Gives an input whose rank is not declared the shape of its example.
  void AddShapes(const Interface& interface, ImportOptions& options) const;

  Sizes SizesOf(const search::Dimensions& dimensions) const;
  // Each is cut or extended to fit.
  NamedTensors At(const search::Dimensions& dimensions, const Sizes& sizes) const;

 private:
  NamedTensors values_;
};

// The relations between the dimensions, for a program that shows only whether it accepts some
// sizes. It accepts `first`.
search::Fit FitByAsking(const search::Dimensions& dimensions, const Sizes& first,
                        const std::function<bool(const Sizes&)>& accepts);

}  // namespace netparity
