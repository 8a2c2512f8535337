// Finds sizes that a model accepts. Graphs have no symbolic shapes, so the importer is asked, and
// how far it gets shows the way.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "check/search/sizes/dimensions.h"

namespace netparity::search {

// One dimension follows from others: it is their sum or product, plus an offset.
struct Relation {
  std::string dimension;
  std::vector<std::string> sources;
  bool multiplies = false;
  int64_t offset = 0;

  int64_t From(const Sizes& sizes) const;
};
// "total = past + sequence"
std::string format_as(const Relation& relation);

struct Fit {
  // Small and distinct, but large enough for each window of a convolution to be filled.
  Sizes sizes;
  std::vector<Relation> relations;
  // What the dimensions that are no batch were multiplied by. The model may take only multiples.
  int64_t unit = 1;

  // With each dimension that follows from others set so.
  Sizes Related(Sizes wanted) const;
  bool IsFree(const std::string& dimension) const;
};

// An index that was worked out from sizes is otherwise refused only when the graph runs.
void RequireValidIndices(const Graph& graph);

// None if the model accepts none of the sizes that were tried. It keeps to the relations that
// are `known`.
std::optional<Fit> FitSizes(const Blueprint& model, const Dimensions& dimensions,
                            const std::vector<Relation>& known = {});

}  // namespace netparity::search
