// The search counts work and never time, so that it does the same on every machine.
#pragma once

#include "formats/trace.h"
#include "graph/graph.h"

namespace netparity::search {

// Of one run on the reference, in float32. The unit is one multiplication or addition in a large
// matrix product; passing over memory and calling a kernel are counted in the same unit.
double WorkOf(const Graph& graph);

// Of importing a file, with what is folded from its sizes.
double WorkOf(const Trace& trace);

// Of lining up so many nodes.
inline double WorkOfNodes(size_t count) { return 5e5 * static_cast<double>(count); }

class Budget {
 public:
  void Spend(double work) { spent_ += work; }
  // From now on, so much more may be spent.
  void Allow(double work) { limit_ = spent_ + work; }

  double spent() const { return spent_; }
  double left() const { return limit_ - spent_; }
  bool has_any() const { return left() > 0; }

 private:
  double spent_ = 0;
  double limit_ = 0;
};

}  // namespace netparity::search
