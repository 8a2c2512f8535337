#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rewrite/pass.h"

namespace netparity {

// In a list of passes, this stands for oneDNN's whole default pipeline.
inline constexpr std::string_view kOptimizeForMkldnn = "OptimizeForMKLDNN";

struct RewriteOptions {
  std::string backend{kReferenceBackend};
  // By default all that are linked, in their stages; or none, for the reference.
  std::optional<std::vector<std::string>> passes;
  std::vector<std::string> disabled_passes;
  // Leaves the passes that fold or fuse weights out of the default pipeline.
  bool training = false;
  // Whether a list of passes is all that runs, so that placement must be listed too.
  bool only_listed = false;
  // Inputs that come only after some outputs have gone, as gradients do. No output may come to
  // depend on one.
  std::vector<std::string> late_inputs;
  // These need not be registered, and run before the others.
  std::vector<Pass> first_passes;
};

struct Rewritten {
  Graph graph;
  std::vector<Decision> decisions;
};

// Both are in the order in which they run. The second may point into the options.
std::vector<const Pass*> DefaultPipeline(std::string_view backend = "onednn",
                                         bool training = false);
std::vector<const Pass*> ChoosePasses(const RewriteOptions& options);

using PassObserver = std::function<void(const Pass& pass, const Rewritten& after)>;

// Leaves `graph` as it is. The verifier follows each pass, and an error names the pass at fault.
Rewritten Rewrite(const Graph& graph, const RewriteOptions& options,
                  const PassObserver& observer = nullptr);
// Spares a copy.
Rewritten Rewrite(Graph&& graph, const RewriteOptions& options,
                  const PassObserver& observer = nullptr);

}  // namespace netparity
