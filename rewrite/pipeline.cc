#include "rewrite/pipeline.h"

#include <algorithm>
#include <map>

#include "graph/error.h"
#include "graph/verifier.h"

namespace netparity {
namespace {

void RunPass(const Pass& pass, Graph& graph, PassContext& context) {
  try {
    pass.run(graph, context);
    Verify(graph);
  } catch (const Error& error) {
    // The graph was sound when the pass got it, so the fault is not the user's.
    FailInternal("pass {}: {}", pass.name, error.what());
  }
}

}  // namespace

std::vector<const Pass*> DefaultPipeline() {
  std::multimap<int, const Pass*> by_stage;
  for (const Pass* pass : AllPasses()) {
    for (const int stage : pass->stages) by_stage.emplace(stage, pass);
  }
  std::vector<const Pass*> passes;
  passes.reserve(by_stage.size());
  for (const auto& [stage, pass] : by_stage) passes.push_back(pass);
  return passes;
}

std::vector<const Pass*> ChoosePasses(const RewriteOptions& options) {
  std::vector<const Pass*> passes;
  if (options.passes) {
    for (const std::string& name : *options.passes) passes.push_back(&FindPass(name));
  }
  if (options.backend != kReferenceBackend) {
    for (const Pass* pass : DefaultPipeline()) {
      const bool listed = std::ranges::find(passes, pass) != passes.end();
      if (!options.passes || (pass->implied && !listed)) passes.push_back(pass);
    }
  }
  for (const std::string& name : options.disabled_passes) std::erase(passes, &FindPass(name));
  return passes;
}

Rewritten Rewrite(const Graph& graph, const RewriteOptions& options) {
  Verify(graph);
  Rewritten result{.graph = graph.Clone()};
  result.graph.RemoveUnusedNodes();
  for (const Pass* pass : ChoosePasses(options)) {
    PassContext context{.backend = options.backend};
    RunPass(*pass, result.graph, context);
    for (Decision& decision : context.decisions) {
      decision.pass = pass->name;
      result.decisions.push_back(std::move(decision));
    }
  }
  return result;
}

}  // namespace netparity
