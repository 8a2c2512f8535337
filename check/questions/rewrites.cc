#include "check/questions/rewrites.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "check/numerics/probe.h"
#include "check/numerics/rounding.h"
#include "check/questions/sites.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

// As shares of a site's largest value. A right fold leaves up to 6e-12, and an ignored epsilon as
// little as 3.5e-7.
constexpr double kBound = 1e-10;
constexpr double kBoundWithRoundedConstants = 1e-7;

// A site as two graphs of its own.
class Trial {
 public:
  Trial(const Twins::Site& site, double bound)
      : before_(Extract(site.nodes_before, {{"", site.before}})),
        after_(Extract(site.nodes_after, {{"", site.after}})),
        bound_(bound),
        result_{.nodes = Twins::ChangedNodes(site), .value = site.before.name()} {
    for (const Graph* graph : {&before_, &after_}) {
      for (const Value input : graph->inputs()) missing_.insert(input.name());
      probes_ |= std::ranges::any_of(graph->nodes(), NormalizesByData);
    }
    // Where a duplicate was merged, one operand follows from another, and they cannot be scaled
    // apart.
    probes_ &= missing_.size() == 1 ||
               (site.nodes_before.size() == 1 && missing_.size() == before_.inputs().size());
    if (!site.before.is_constant()) missing_.insert(result_.value);
  }

  const std::set<std::string>& missing() const { return missing_; }

  void Give(const std::string& name, const Tensor& value) {
    operands_.emplace(name, value);
    missing_.erase(name);
  }

  SiteResult Run() && {
    const NamedTensors operands = std::move(operands_);
    result_.comparison =
        Compare(operands, operands.contains(result_.value) ? operands.at(result_.value)
                                                           : ValueOf(before_, operands));
    if (probes_) {
      NamedTensors quiet;
      for (const auto& [name, value] : operands) quiet.emplace(name, Quietened(value));
      result_.comparison.Merge(Compare(quiet, ValueOf(before_, quiet)));
    }
    return std::move(result_);
  }

 private:
  static Tensor ValueOf(const Graph& graph, const NamedTensors& operands) {
    return Evaluate(graph, operands, Precision::kFloat64).at("");
  }

  Comparison Compare(const NamedTensors& operands, const Tensor& expected) const {
    const Tensor got = ValueOf(after_, operands);
    Comparison first = CompareWithin(got, expected, bound_ * LargestValue(expected));
    if (first.agrees()) return first;
    // Where large values cancel, the error is a share of those and not of what is left.
    Random random(kDefaultSeed);
    const Tensor disturbed =
        EvaluateWith(before_, operands, Precision::kFloat64,
                     [&](const Node& node, const Tensors& values) {
                       return EvaluateOp(node.op(), JitteredOperands(node, values, bound_, random),
                                         Precision::kFloat64);
                     })
            .at("");
    return CompareWithin(got, expected,
                         std::max(first.bound, 2 * LargestDifference(disturbed, expected)));
  }

  Graph before_;
  Graph after_;
  double bound_;
  bool probes_ = false;
  std::set<std::string> missing_;
  NamedTensors operands_;
  SiteResult result_;
};

std::vector<Trial> MakeTrials(const Graph& before, const Graph& after,
                              const std::vector<Decision>& decisions) {
  std::unordered_set<std::string_view> rounded;
  for (const Decision& decision : decisions) {
    if (decision.rounds_constants) rounded.insert(decision.sources.begin(), decision.sources.end());
  }
  std::vector<Trial> trials;
  for (const Twins::Site& site : Twins(before, after).ChangedSites()) {
    const bool rounds =
        std::ranges::any_of(SourcesOf(site.nodes_before),
                            [&](const std::string& source) { return rounded.contains(source); });
    trials.emplace_back(site, rounds ? kBoundWithRoundedConstants : kBound);
  }
  return trials;
}

}  // namespace

std::vector<SiteResult> CompareRewrites(const Graph& before, const Graph& after,
                                        const std::vector<Decision>& decisions,
                                        const NamedTensors& inputs) {
  std::vector<Trial> trials = MakeTrials(before, after, decisions);
  std::vector<SiteResult> results(trials.size());
  const auto run_if_ready = [&](size_t index) {
    if (trials[index].missing().empty()) results[index] = std::move(trials[index]).Run();
  };
  // Each site runs as soon as the model has computed its operands, so few values are held at once.
  std::unordered_map<std::string, std::vector<size_t>> waiting;
  for (size_t index = 0; index < trials.size(); ++index) {
    for (const std::string& name : trials[index].missing()) waiting[name].push_back(index);
    run_if_ready(index);
  }
  const auto give = [&](const std::string& name, const Tensor& value) {
    const auto entry = waiting.extract(name);
    for (size_t i = 0; entry && i < entry.mapped().size(); ++i) {
      trials[entry.mapped()[i]].Give(name, value);
      run_if_ready(entry.mapped()[i]);
    }
  };
  for (const Value input : before.inputs()) give(input.name(), inputs.at(input.name()));
  const NodeFunction compute = [&](const Node& node, const Tensors& operands) {
    Tensors values = EvaluateOp(node.op(), operands, Precision::kFloat64);
    for (const Value value : node.outputs()) give(value.name(), values[value.index()]);
    return values;
  };
  for (Walk walk(before, inputs, Precision::kFloat64); !waiting.empty();) {
    if (!walk.Step(compute))
      FailInternal("the rewritten graph has an input {} that the model lacks",
                   waiting.begin()->first);
  }
  return results;
}

std::optional<Blame> FindWrongPass(const Graph& model, const RewriteOptions& options,
                                   const NamedTensors& inputs) {
  std::optional<Blame> blame;
  Graph before = model.Clone();
  Rewrite(model, options, [&](const Pass& pass, const Rewritten& after) {
    if (blame) return;
    const std::vector<SiteResult> sites =
        CompareRewrites(before, after.graph, after.decisions, inputs);
    const auto wrong = std::ranges::find_if(
        sites, [](const SiteResult& site) { return !site.comparison.agrees(); });
    if (wrong != sites.end()) blame = {Culprit::kPass, pass.name, *wrong};
    before = after.graph.Clone();
  });
  return blame;
}

}  // namespace netparity
