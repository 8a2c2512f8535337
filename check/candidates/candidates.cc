#include "check/candidates/candidates.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "check/candidates/alignment.h"
#include "check/check.h"
#include "check/numerics/rounding.h"
#include "graph/analysis/codes.h"
#include "runtime/context.h"

namespace netparity {
namespace {

bool HasOutputsOf(const Graph& candidate, const Graph& model) {
  return std::ranges::all_of(model.outputs(), [&](const GraphOutput& output) {
    return std::ranges::count(candidate.outputs(), output.name, &GraphOutput::name) > 0;
  });
}

std::optional<Blame> FindParting(const Graph& model, const Graph& candidate,
                                 const NamedTensors& inputs, CheckResult& result) {
  if (!HasOutputsOf(candidate, model)) return std::nullopt;
  const Aligner aligner(model, inputs);
  const Alignment alignment = aligner.Align(candidate);
  result.rewrites = alignment.matches;
  if (alignment.wrong_outputs.empty()) return std::nullopt;
  SiteResult& site = result.rewrites.emplace_back(alignment.wrong_outputs[0]);
  const Nodes parting = aligner.PartingNodes(candidate, alignment);
  site.nodes = SourcesOf(parting);
  return Blame{.culprit = Culprit::kCandidate,
               .site = site,
               .replacement = SourcesOf(Replacement(candidate, alignment, parting))};
}

// Its outputs that the other graph has nothing of the same name for.
std::vector<size_t> UnpairedOutputs(const Graph& graph, const Graph& other) {
  std::vector<size_t> unpaired;
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    if (!other.FindOutput(graph.outputs()[i].name)) unpaired.push_back(i);
  }
  return unpaired;
}

}  // namespace

std::optional<Blame> FindParting(const Graph& model, const Graph& candidate,
                                 const NamedTensors& inputs) {
  CheckResult unread;
  return FindParting(model, candidate, inputs, unread);
}

std::map<std::string, std::string> FindTwins(const Graph& model, const Graph& candidate,
                                             const NamedTensors& inputs) {
  if (!HasOutputsOf(candidate, model)) return {};
  return Aligner(model, inputs).Align(candidate).twins;
}

void PairOutputsByValue(const Graph& model, Graph& candidate, const InputOptions& options) {
  const std::vector<size_t> ours = UnpairedOutputs(model, candidate);
  const std::vector<size_t> theirs = UnpairedOutputs(candidate, model);
  // If the candidate had outputs to spare, choosing among them could hide a wrong one.
  if (theirs.empty() || theirs.size() >= ours.size()) return;
  const NamedTensors inputs = MakeInputs(model, options);
  const NamedTensors expected = Evaluate(model, inputs);
  const NamedTensors got = Evaluate(candidate, inputs);
  std::vector<GraphOutput> renamed = candidate.outputs();
  std::vector<std::tuple<double, size_t, size_t>> pairs;
  for (const size_t our : ours) {
    for (const size_t their : theirs) {
      const Tensor& a = expected.at(model.outputs()[our].name);
      const Tensor& b = got.at(renamed[their].name);
      if (a.type() == b.type()) pairs.emplace_back(CompareWithin(b, a, 1).usage, our, their);
    }
  }
  std::ranges::sort(pairs);
  std::set<size_t> ours_taken;
  std::set<size_t> theirs_taken;
  for (const auto& [distance, our, their] : pairs) {
    if (ours_taken.contains(our) || !theirs_taken.insert(their).second) continue;
    ours_taken.insert(our);
    renamed[their].name = model.outputs()[our].name;
  }
  candidate = Extract(ComputedNodes(candidate), renamed);
}

CheckResult CheckGraph(const Graph& model, const Graph& candidate,
                       const std::shared_ptr<const Plan>& plan, const CheckOptions& options) {
  CheckResult result;
  const NamedTensors inputs = InputsOfRun(model, options.inputs, 0);
  options.progress("lining up values", 0);
  std::optional<Blame> parting = FindParting(model, candidate, inputs, result);
  // A tolerance says that the candidate may approximate, so the parting serves only to blame. The
  // same goes for a model in 16 bits, whose folded weights are rounded to those.
  if (!options.tolerance && !HasNarrowArithmetic(model)) result.blame = parting;
  options.progress("checking outputs", 0.7);
  result.runs = result.blame ? 1 : RunCount(model, options);
  Context context(plan);
  std::optional<Blame> wrong = CompareOutputs(
      model, [&](const NamedTensors& given) { return context.Run(given); }, options, result);

  if (wrong && wrong->detail.empty() && !parting && !options.tolerance && HasQuantizers(model)) {
    ExcuseFlips(result);
    wrong.reset();
  }
  if (wrong && result.blame) result.blame->detail = wrong->detail;
  if (wrong && !result.blame) {
    for (int run = 1; run < result.runs && !parting; ++run)
      parting = FindParting(model, candidate, InputsOfRun(model, options.inputs, run), result);
    if (parting) {
      wrong->site.nodes = parting->site.nodes;
      wrong->replacement = parting->replacement;
    } else if (wrong->detail.empty()) {
      wrong->detail = "the two agree in float64, but the candidate loses more to rounding";
      // Unless that is the fault of our own compiling.
      InputOptions same = {.seed = options.inputs.seed};
      for (const Value input : candidate.inputs())
        same.given.emplace(input.name(), inputs.at(input.name()));
      if (std::optional<Blame> ours = Check(candidate, plan, {same}).blame) wrong = ours;
    }
    result.blame = wrong;
  }
  result.Conclude();
  return result;
}

CheckResult CheckRunner(const Graph& model, const Runner& candidate, const CheckOptions& options) {
  CheckResult result = {.runs = 1};
  options.progress("running the candidate", 0);
  result.blame = CompareOutputs(model, candidate, options, result);
  result.Conclude();
  return result;
}

std::optional<PartingPair> CutOutParting(const Graph& model, const Graph& candidate,
                                         const NamedTensors& inputs) {
  // How far past the parting to look for two values that stand for each other.
  constexpr size_t kReach = 6;
  if (!HasOutputsOf(candidate, model)) return std::nullopt;
  const Aligner aligner(model, inputs);
  const Alignment alignment = aligner.Align(candidate);
  if (alignment.wrong_outputs.empty()) return std::nullopt;
  const auto is_found = [&](Value value) { return alignment.found.contains(value.name()); };
  const auto has_twin = [&](Value value) { return alignment.twins.contains(value.name()); };
  const auto cut_at = [&](Value ours, Value theirs, const std::string& name) {
    PartingPair pair = {
        Extract(NodesBehind({ours}, is_found), {{name, ours}}),
        Extract(NodesBehind({theirs}, has_twin), {{name, theirs}}, alignment.twins)};
    Replay values = aligner.ModelValues();
    // One side may read a value that the other has dropped.
    for (const auto& [from, to] :
         {std::pair(&pair.model, &pair.candidate), std::pair(&pair.candidate, &pair.model)}) {
      for (const Value input : from->inputs()) {
        pair.inputs.emplace(input.name(), values.Get(model.FindValue(input.name()).value()));
        if (std::ranges::count(to->inputs(), input.name(), &Value::name) == 0)
          to->AddInput(input.name(), input.type());
      }
    }
    return pair;
  };

  const std::string& output = alignment.wrong_outputs[0].value;
  const Value our_output = model.FindOutput(output).value();
  const Value their_output = candidate.FindOutput(output).value();
  const Nodes their_nodes = NodesBehind({their_output}, has_twin);
  for (const Node* ours : NodesBehind({our_output}, is_found) | std::views::take(kReach)) {
    for (const Node* theirs : their_nodes | std::views::take(kReach)) {
      if (ours->output().type() != theirs->output().type() || theirs->output() == their_output)
        continue;
      // They stand for each other if, given ours, the candidate's next values match again.
      const Alignment repaired = aligner.Align(candidate, {{theirs->name(), ours->name()}});
      const auto is_new = [&](const Node* reader) {
        return repaired.found.contains(reader->name()) && !is_found(reader->output());
      };
      if (repaired.wrong_outputs.empty() || std::ranges::any_of(ours->output().readers(), is_new))
        return cut_at(ours->output(), theirs->output(), ours->name());
    }
  }
  return cut_at(our_output, their_output, output);
}

}  // namespace netparity
