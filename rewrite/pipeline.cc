#include "rewrite/pipeline.h"

#include <algorithm>
#include <map>

#include "graph/analysis/verifier.h"
#include "graph/error.h"

namespace netparity {
namespace {

using Interface = std::vector<std::pair<std::string, TensorType>>;

Interface InterfaceOf(const Graph& graph) {
  Interface interface;
  for (const Value input : graph.inputs()) interface.emplace_back(input.name(), input.type());
  for (const auto& [name, value] : graph.outputs()) interface.emplace_back(name, value.type());
  return interface;
}

void RunPass(const Pass& pass, Graph& graph, PassContext& context) {
  try {
    const Interface before = InterfaceOf(graph);
    const size_t revision = graph.revision();
    const Node* first = &graph.nodes().front();
    pass.run(graph, context);
    // Most passes find nothing to do. One that puts another graph in its place has other nodes.
    if (graph.revision() == revision && &graph.nodes().front() == first) return;
    Verify(graph);
    Require(InterfaceOf(graph) == before, "it changed the graph's inputs or outputs");
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kUnsupported) RethrowWithContext("pass " + pass.name);
    // The graph was sound when the pass got it, so the fault is not the user's.
    FailInternal("pass {}: {}", pass.name, error.what());
  }
}

Rewritten RunPipeline(Graph graph, const RewriteOptions& options, const PassObserver& observer) {
  Rewritten result{.graph = std::move(graph)};
  for (const Pass* pass : ChoosePasses(options)) {
    PassContext context{.backend = options.backend, .late_inputs = options.late_inputs};
    RunPass(*pass, result.graph, context);
    // A pass that runs again has looked at those sites again.
    std::erase_if(result.decisions,
                  [&](const Decision& old) { return old.pass == pass->name && !old.fired(); });
    for (Decision& decision : context.decisions) {
      decision.pass = pass->name;
      result.decisions.push_back(std::move(decision));
    }
    if (observer) observer(*pass, result);
  }
  return result;
}

// ChoosePasses puts the passes in its place, so it is registered only to be found and listed.
[[maybe_unused]] const bool kRegistered = RegisterPass(
    {.name = std::string(kOptimizeForMkldnn),
     .description =
         "the whole pipeline for oneDNN; with --training it only places nodes and packs filters"});

}  // namespace

std::vector<const Pass*> DefaultPipeline(std::string_view backend, bool training) {
  std::multimap<int, const Pass*> by_stage;
  for (const Pass* pass : AllPasses()) {
    if ((!pass->backend.empty() && pass->backend != backend) || (training && !pass->keeps_weights))
      continue;
    for (const int stage : pass->stages) by_stage.emplace(stage, pass);
  }
  std::vector<const Pass*> passes;
  passes.reserve(by_stage.size());
  for (const auto& [stage, pass] : by_stage) passes.push_back(pass);
  return passes;
}

std::vector<const Pass*> ChoosePasses(const RewriteOptions& options) {
  std::vector<const Pass*> passes;
  passes.reserve(options.first_passes.size());
  for (const Pass& pass : options.first_passes) passes.push_back(&pass);
  for (const std::string& name : options.passes.value_or(std::vector<std::string>())) {
    const std::vector named = name == kOptimizeForMkldnn
                                  ? DefaultPipeline("onednn", options.training)
                                  : std::vector{&FindPass(name)};
    passes.insert(passes.end(), named.begin(), named.end());
  }
  if (options.backend != kReferenceBackend) {
    for (const Pass* pass : DefaultPipeline(options.backend, options.training)) {
      const bool listed = std::ranges::find(passes, pass) != passes.end();
      if (!options.passes || (pass->implied && !listed && !options.only_listed))
        passes.push_back(pass);
    }
  }
  for (const std::string& name : options.disabled_passes) {
    if (name != kOptimizeForMkldnn) {
      std::erase(passes, &FindPass(name));
      continue;
    }
    std::erase_if(passes, [](const Pass* pass) { return !pass->stages.empty() && !pass->implied; });
  }
  return passes;
}

Rewritten Rewrite(const Graph& graph, const RewriteOptions& options, const PassObserver& observer) {
  Verify(graph);
  return RunPipeline(graph.Clone(), options, observer);
}

Rewritten Rewrite(Graph&& graph, const RewriteOptions& options, const PassObserver& observer) {
  Verify(graph);
  return RunPipeline(std::move(graph), options, observer);
}

}  // namespace netparity
