// A pass rewrites a graph into one that computes the same, and that the reference can still run.
// A value that keeps its name must keep its contents, for the check pairs values by name.
// A pass registers by being linked:
//
//   const bool kRegistered = RegisterPass({.name = "MyPass", .stages = {30}, .run = Run});
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace netparity {

// What a pass did at one site.
struct Decision {
  std::string pass;
  // The nodes of the user's model.
  std::vector<std::string> sources;
  // Empty if it rewrote the site.
  std::string declined_because;

  // Whether it took the file's float32 constants for the numbers that they approximate, such as the
  // square root of 2. The check then allows the site an error of that size.
  bool rounds_constants = false;

  bool fired() const { return declined_because.empty(); }
};

struct PassContext {
  // The backend that the graph is being rewritten for.
  std::string backend;
  // As in RewriteOptions.
  std::vector<std::string> late_inputs;
  // The pass adds to these. The pipeline fills in its name.
  std::vector<Decision> decisions;
};

struct Pass {
  std::string name;
  std::string description;
  // When it runs in the default pipeline, lowest first. None keeps it out. Our own passes get
  // theirs from rewrite/stages.cc.
  std::vector<int> stages;
  // The one backend whose default pipeline has it. Empty for all.
  std::string backend;
  // Whether it also runs, last, after a list of passes that leaves it out.
  bool implied = false;
  // Whether it leaves each weight as a constant of its own, which training can read and update.
  bool keeps_weights = false;
  // Edits the pipeline's own copy of the graph.
  std::function<void(Graph&, PassContext&)> run;
};

bool RegisterPass(Pass pass);

// Sorted by name.
std::vector<const Pass*> AllPasses();

// An unknown name is an error that gives the nearest ones.
const Pass& FindPass(std::string_view name);

}  // namespace netparity
