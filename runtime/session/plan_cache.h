// The plans of one model for the inputs that it was given last, over one store of weights. Any
// number of threads may use it. One compiles at a time, and holds up none whose plans are there.
//
// Where the data decides a shape or a branch, the model is cut into stages. Each has a plan of its
// own, and its answer chooses the next. The stages of one whole run are a route.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "formats/model.h"
#include "runtime/plan.h"

namespace netparity {

class PlanCache {
 public:
  // Runs a stage. By default each runs in memory of its own.
  using Execute =
      std::function<NamedTensors(const std::shared_ptr<const Plan>&, const NamedTensors&)>;

  // Makes the graph that is compiled of the last stage's.
  using Edit = std::function<Graph(Graph)>;

  // Without a store among the options, it has one of its own.
  PlanCache(Blueprint blueprint, CompileOptions options, size_t most_routes, Edit edit = nullptr);

  // Inputs and outputs have the model's own element types, narrow or not. Unless the inputs seed
  // the model's random operators, the seed is the number of runs that have needed one before.
  NamedTensors Run(const NamedTensors& inputs, const Execute& execute = nullptr);

  // That of the last stage, for which any before it are run. It depends on these inputs alone, and
  // runs for as long as it is held, even once it has left the cache.
  std::shared_ptr<const Plan> PlanFor(const NamedTensors& inputs, const Execute& execute = nullptr);

  // A route counts as one plan.
  struct Counts {
    size_t plans = 0;
    size_t compilations = 0;
    size_t packings = 0;
  };
  Counts counts() const;

 private:
  struct Stage {
    std::shared_ptr<const Plan> plan;
    // The output that chooses the next stage, and what it was on this route.
    std::string question;
    Tensor answer;
  };

  struct Route {
    // In the order of the names.
    std::vector<std::pair<std::string, TensorType>> types;
    // Of the inputs that the importer has made constants.
    NamedTensors values;
    std::vector<Stage> early_stages;
    std::shared_ptr<const Plan> last_plan;
    NarrowTypes narrow_types;

    bool Serves(const NamedTensors& inputs, const std::vector<Stage>& done) const;
  };

  struct Entry {
    // Of the shapes, so that a search need not look behind the other entries.
    size_t hash = 0;
    size_t last_use = 0;
    std::shared_ptr<const Route> route;
  };

  // A run, as far as it has come.
  struct Journey {
    const NamedTensors* inputs;
    const Execute* execute;
    // The inputs in wide types, and what the stages have saved.
    NamedTensors values;
    std::vector<Stage> done;
  };

  // Runs all but the last stage.
  std::shared_ptr<const Route> Follow(Journey& journey);
  NamedTensors RunStage(const std::shared_ptr<const Plan>& plan, Journey& journey);
  const Tensor& Advance(Stage stage, Journey& journey);

  // Null if there is none.
  std::shared_ptr<const Route> Find(const Journey& journey);
  std::shared_ptr<const Route> FindOrAdd(Journey& journey);
  Route Make(Journey& journey);

  Blueprint blueprint_;
  CompileOptions options_;
  size_t most_routes_;
  Edit edit_;

  std::atomic<int64_t> next_seed_ = 0;

  std::mutex compiling_;
  // Guards the rest.
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  size_t uses_ = 0;
  size_t compilations_ = 0;
};

}  // namespace netparity
