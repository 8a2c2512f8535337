#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "formats/model.h"
#include "runtime/plan.h"

namespace netparity {

// The plans of one model for the inputs that it was given last, over one store of weights. Any
// number of threads may use it. One compiles at a time, and holds up none whose plan is there.
class PlanCache {
 public:
  PlanCache(Blueprint blueprint, CompileOptions options, size_t most_plans);

  // It depends on these inputs alone, and runs for as long as it is held, even once it has left
  // the cache.
  std::shared_ptr<const Plan> PlanFor(const NamedTensors& inputs);

  struct Counts {
    size_t plans = 0;
    size_t compilations = 0;
    size_t packings = 0;
  };
  Counts counts() const;

 private:
  struct Entry {
    // Of the shapes, so that a search need not look behind the other entries.
    size_t hash = 0;
    size_t last_use = 0;
    // In the order of the names.
    std::vector<std::pair<std::string, TensorType>> types;
    // Of the inputs whose values decide a shape.
    NamedTensors values;
    std::shared_ptr<const Plan> plan;

    bool Serves(const NamedTensors& inputs) const;
  };

  // Null if there is none.
  std::shared_ptr<const Plan> Find(const NamedTensors& inputs);
  Entry Make(const NamedTensors& inputs) const;

  Blueprint blueprint_;
  CompileOptions options_;
  size_t most_plans_;
  std::mutex compiling_;
  // Guards the rest.
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  size_t uses_ = 0;
  size_t compilations_ = 0;
};

}  // namespace netparity
