#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rewrite/pass.h"

namespace netparity {

struct RewriteOptions {
  std::string backend{kReferenceBackend};
  // By default all that are linked, in their stages; or none, for the reference.
  std::optional<std::vector<std::string>> passes;
  std::vector<std::string> disabled_passes;
};

struct Rewritten {
  Graph graph;
  std::vector<Decision> decisions;
};

// Both are in the order in which they run.
std::vector<const Pass*> DefaultPipeline();
std::vector<const Pass*> ChoosePasses(const RewriteOptions& options);

// Leaves `graph` as it is. The verifier follows each pass, and an error names the pass at fault.
Rewritten Rewrite(const Graph& graph, const RewriteOptions& options);

}  // namespace netparity
