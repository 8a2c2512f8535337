// The dimensions that a file leaves open and the user has not set.
#pragma once

#include <string>
#include <vector>

#include "check/result.h"
#include "check/search/inputs/assumptions.h"
#include "formats/model.h"

namespace netparity::search {

struct Dimension {
  // As the file has it, or else the input and the axis: x[1].
  std::string name;
  bool is_named;
  bool is_batch;
  int64_t least = 0;
  int64_t most = INT32_MAX;
};

class Dimensions {
 public:
  Dimensions() = default;
  Dimensions(const Interface& interface, const ImportOptions& given,
             const Assumptions& assumptions);

  const std::vector<Dimension>& open() const { return open_; }
  // Each dimension at the nearest size to this that it may have.
  Sizes AllAt(int64_t size) const;
  bool Allow(const Sizes& sizes) const;
  // The given options, with those sizes.
  ImportOptions At(const Sizes& sizes) const;
  // Of the inputs that have a declared rank.
  ByName<Shape> ShapesAt(const Sizes& sizes) const;
  // The sizes at which another file has fixed them, and 1 for the rest.
  Sizes FixedBy(const Interface& other) const;
  // Of the dimensions that are no batch, set or open. 0 if there is none.
  int64_t Longest(const Sizes& sizes) const;

 private:
  std::vector<Declaration> inputs_;
  ImportOptions given_;
  // By --dim, or by the shape of a given input.
  Sizes set_;
  std::vector<Dimension> open_;
};

// As in Dimension. The input declares a shape.
std::string DimensionName(const Declaration& input, size_t axis);

// Whether the file has a dimension of that name.
bool HasDimension(const Interface& interface, const std::string& name);

}  // namespace netparity::search
