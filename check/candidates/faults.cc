#include "check/candidates/faults.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "check/candidates/alignment.h"
#include "check/candidates/anchors.h"
#include "graph/error.h"

namespace netparity {
namespace {

constexpr size_t kMostRounds = 24;
// A longer list says too little.
constexpr size_t kMostBlamed = 6;

Alignment ByStructure(const Graph& model, const Graph& candidate, const Structure& structure) {
  Alignment alignment;
  for (const Node& node : model.nodes()) {
    for (const Value value : node.outputs()) {
      if (node.Is<Input>() || structure.IsShared(value)) alignment.found.insert(value.name());
    }
  }
  for (const Node& node : candidate.nodes()) {
    for (const Value value : node.outputs()) {
      if (const std::optional<Value> twin = structure.TwinOf(value))
        alignment.twins.emplace(value.name(), twin->name());
    }
  }
  return alignment;
}

// None if the candidate lacks an output, or fails on these inputs.
std::optional<Alignment> ByValues(const Aligner& aligner, const Graph& model,
                                  const Graph& candidate) {
  for (const GraphOutput& output : model.outputs()) {
    if (!candidate.FindOutput(output.name)) return std::nullopt;
  }
  try {
    return aligner.Align(candidate);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kUnsupported) throw;
    return std::nullopt;
  }
}

// A value may have its like in the candidate by chance, as when all rows were selected. The nodes
// after it are then all that is left to blame, although they do nothing, or the same in both.
Nodes WithMaker(Nodes nodes, bool are_innocent) {
  const auto does_nothing = [](const Node* node) { return IsOneOf<Identity, Reshape>(node->op()); };
  if (!are_innocent && !std::ranges::all_of(nodes, does_nothing)) return nodes;
  do {
    const Node* first = nodes.front();
    if (first->inputs().empty()) break;
    // A choice that was pinned is a constant by now.
    if (const Value operand = first->input(0);
        !operand.producer().is_computed() && !operand.name().ends_with(".pinned"))
      break;
    nodes.insert(nodes.begin(), &first->input(0).producer());
  } while (does_nothing(nodes.front()) && nodes.size() < kMostBlamed);
  return nodes;
}

// Finds the first place behind one wrong output where the two graphs part.
class Parting {
 public:
  Parting(const Graph& model, const Graph& candidate, const Aligner& aligner, std::string output)
      : model_(&model),
        candidate_(&candidate),
        structure_(model, candidate),
        output_(std::move(output)) {
    std::optional<Alignment> by_values = ByValues(aligner, model, candidate);
    const auto is_it = [&](const SiteResult& site) { return site.value == output_; };
    // A fault that is small beside other values, or shows only in float32, hides from the aligner.
    if (by_values && std::ranges::any_of(by_values->wrong_outputs, is_it)) {
      alignment_ = *std::move(by_values);
      std::erase_if(alignment_.wrong_outputs, std::not_fn(is_it));
      first_nodes_ = aligner.PartingNodes(candidate, alignment_);
    } else {
      alignment_ = ByStructure(model, candidate, structure_);
    }
  }

  const Alignment& alignment() const { return alignment_; }

  Fault Find() const {
    const std::vector<Anchor> anchors = WrongAnchors();
    if (anchors.empty()) return WholeOutput();
    Anchor first = *std::ranges::min_element(anchors, {},
                                             [](const Anchor& anchor) { return anchor.ours.id(); });
    if (SourcesOf(OurNodes(first.ours)).size() > kMostBlamed) first = ByName(first);
    Fault fault = {.patch = {.value = first.ours.name()}};
    fault.blame = BlameAt(first, fault.mended);
    // A value that the model has too may be right for its other readers.
    const auto mend = [&](const Node& reader, size_t operand) {
      fault.patch.operands.emplace(reader.name(), operand);
      fault.readers.push_back(reader.sources().back());
    };
    for (const Anchor& anchor : anchors) {
      if (anchor.ours != first.ours || anchor.theirs != first.theirs) continue;
      if (anchor.their_reader == nullptr) fault.patch.outputs.insert(anchor.output);
      if (anchor.their_reader != nullptr) mend(*anchor.their_reader, anchor.their_operand);
    }
    for (const Node* reader : HasTwin(first.theirs) ? Nodes() : first.theirs.readers()) {
      for (size_t i = 0; i < reader->inputs().size(); ++i) {
        if (reader->input(i) == first.theirs) mend(*reader, i);
      }
    }
    return fault;
  }

 private:
  bool IsFound(Value ours) const {
    return ours.is_constant() || alignment_.found.contains(ours.name());
  }
  bool HasTwin(Value theirs) const {
    return theirs.is_constant() || alignment_.twins.contains(theirs.name());
  }
  Nodes OurNodes(Value ours) const {
    return IsFound(ours) ? Nodes() : NodesBehind({ours}, [&](Value x) { return IsFound(x); });
  }
  Nodes TheirNodes(Value theirs) const {
    return HasTwin(theirs) ? Nodes() : NodesBehind({theirs}, [&](Value x) { return HasTwin(x); });
  }

  // Those on the way to the output at which the two values are not known to match.
  std::vector<Anchor> WrongAnchors() const {
    const std::optional<Value> end = candidate_->FindOutput(output_);
    if (!end) return {};
    const Nodes behind = TheirNodes(*end);
    const std::unordered_set<const Node*> on_the_way(behind.begin(), behind.end());
    std::vector<Anchor> anchors = FindAnchors(*model_, *candidate_, structure_);
    std::erase_if(anchors, [&](const Anchor& anchor) {
      if (anchor.their_reader == nullptr) return anchor.output != output_;
      const auto twin = alignment_.twins.find(anchor.theirs.name());
      return !on_the_way.contains(anchor.their_reader) ||
             structure_.AreSame(anchor.ours, anchor.theirs) ||
             (twin != alignment_.twins.end() && twin->second == anchor.ours.name());
    });
    return anchors;
  }

  // Where all the weights were folded, only names are left to go by.
  Anchor ByName(const Anchor& far) const {
    std::unordered_map<std::string_view, Value> theirs;
    for (const Node* node : TheirNodes(far.theirs)) theirs.emplace(node->name(), node->output());
    for (const Node* node : OurNodes(far.ours)) {
      const auto found = theirs.find(node->name());
      // A layer may keep its name and take in the batch norm after it.
      const bool may_have_absorbed = std::ranges::any_of(first_nodes_, [&](const Node* later) {
        return later != node && std::ranges::count(later->inputs(), node->output()) > 0;
      });
      if (found != theirs.end() && found->second.type() == node->output().type() &&
          node->output() != far.ours && !may_have_absorbed)
        return {node->output(), found->second};
    }
    return far;
  }

  Fault WholeOutput() const {
    const Value ours = model_->FindOutput(output_).value();
    Nodes nodes = OurNodes(ours);
    if (nodes.empty() || SourcesOf(nodes).size() > kMostBlamed) nodes = {&ours.producer()};
    return {.blame = {.culprit = Culprit::kCandidate, .site = {SourcesOf(nodes)}},
            .patch = {.value = ours.name(), .outputs = {output_}},
            .mended = SourcesOf(OurNodes(ours))};
  }

  Blame BlameAt(const Anchor& anchor, std::vector<std::string>& mended) const {
    Nodes ours = OurNodes(anchor.ours);
    Nodes theirs = TheirNodes(anchor.theirs);
    // What both have between the fault and the anchor is not at fault, unless that is all there is.
    constexpr size_t kMostCompared = 256;
    Nodes changed = ours.size() > kMostCompared ? Nodes() : ours;
    Nodes added = theirs;
    std::erase_if(changed, [&](const Node* node) {
      const auto same = std::ranges::find_if(
          added, [&](const Node* other) { return DoTheSame(*node, *other, structure_); });
      if (same == added.end()) return false;
      added.erase(same);
      return true;
    });
    const bool has_only_kept = changed.empty() && ours.size() <= kMostCompared;
    if (!changed.empty()) std::tie(ours, theirs) = std::pair(changed, added);
    mended = SourcesOf(ours);
    if (mended.size() > kMostBlamed) {
      if (first_nodes_.empty()) {
        ours.resize(kMostBlamed);
      } else {
        ours = first_nodes_;
        theirs = Replacement(*candidate_, alignment_, ours);
      }
    }
    if (ours.empty()) {
      // The candidate has added something here, or reads another value.
      if (anchor.ours.producer().is_computed() || anchor.our_reader == nullptr)
        ours.push_back(&anchor.ours.producer());
      if (anchor.our_reader != nullptr) ours.push_back(anchor.our_reader);
    }
    if (has_only_kept || ours.back()->Is<Identity>())
      ours = WithMaker(ours, has_only_kept && !mended.empty());
    return {.culprit = Culprit::kCandidate,
            .site = {SourcesOf(ours)},
            .replacement = SourcesOf(theirs)};
  }

  const Graph* model_;
  const Graph* candidate_;
  Structure structure_;
  std::string output_;
  Alignment alignment_;
  // The model's first nodes without a match. Only an alignment by values gives them.
  Nodes first_nodes_;
};

// A candidate that fails to run names no output.
std::string WrongOutput(const Graph& model, const Graph& candidate, const Blame& blame) {
  if (!blame.site.value.empty()) return blame.site.value;
  return DifferingParts(model, candidate).first.outputs().at(0).name;
}

// By the model's name.
std::map<std::string, std::string> SureTwins(const Graph& model, const Graph& candidate,
                                             const Alignment& on_witness,
                                             const std::optional<Alignment>& on_others) {
  const Alignment same = ByStructure(model, candidate, Structure(model, candidate));
  std::map<std::string, std::string> twins;
  for (const auto& [theirs, ours] : same.twins) twins.emplace(ours, theirs);
  for (const auto& [theirs, ours] : on_witness.twins) {
    if (on_others && on_others->twins.contains(theirs) && on_others->twins.at(theirs) == ours)
      twins.emplace(ours, theirs);
  }
  return twins;
}

Graph PatchedButFor(const Graph& model, const Graph& candidate, const std::vector<Fault>& faults,
                    const Fault& left) {
  Graph patched = candidate.Clone();
  for (const Fault& fault : faults) {
    if (&fault != &left) patched = Patched(model, patched, fault.patch);
  }
  return patched;
}

// Whether the latest faults come again in each layer, and there are more layers than rounds.
bool RecurTooOften(const Graph& model, const std::vector<Fault>& faults) {
  constexpr size_t kMostInLayer = 3;
  const Nodes nodes = ComputedNodes(model);
  std::vector<size_t> places;
  places.reserve(faults.size());
  for (const Fault& fault : std::views::reverse(faults))
    places.push_back(std::ranges::find(nodes, fault.patch.value, &Node::name) - nodes.begin());
  for (size_t period = 1; period <= kMostInLayer && 2 * period < places.size(); ++period) {
    const size_t last = places[0];
    const size_t stride = last - places[period];
    if (last <= places[period] || stride != places[period] - places[2 * period]) continue;
    size_t rounds = faults.size();
    for (size_t next = last + stride; next < nodes.size() && nodes[next]->op() == nodes[last]->op();
         next += stride)
      rounds += period;
    if (rounds > kMostRounds) return true;
  }
  return false;
}

void TakeSymptom(const Blame& symptom, Blame& blame) {
  blame.site.value = symptom.site.value;
  blame.site.comparison = symptom.site.comparison;
  blame.detail = symptom.detail;
}

}  // namespace

Diagnosis Diagnose(const Graph& model, const Graph& candidate, const NamedTensors& witness,
                   const NamedTensors& ordinary, const Test& test) {
  const Aligner aligner(model, witness);
  const std::optional<Aligner> other_aligner =
      witness == ordinary ? std::nullopt : std::optional(Aligner(model, ordinary));
  std::vector<Fault> faults;
  Graph patched = candidate.Clone();
  std::optional<Blame> symptom = test(patched);
  while (symptom && faults.size() < kMostRounds && !RecurTooOften(model, faults)) {
    const Parting parting(model, patched, aligner, WrongOutput(model, patched, *symptom));
    Fault fault = parting.Find();
    const auto is_repeat = [&](const Fault& earlier) {
      return earlier.patch.value == fault.patch.value &&
             earlier.patch.operands == fault.patch.operands &&
             earlier.patch.outputs == fault.patch.outputs;
    };
    if (std::ranges::any_of(faults, is_repeat)) break;
    TakeSymptom(*symptom, fault.blame);
    fault.patch.twins =
        SureTwins(model, patched, parting.alignment(),
                  other_aligner ? ByValues(*other_aligner, model, patched) : parting.alignment());
    patched = Patched(model, patched, fault.patch);
    faults.push_back(std::move(fault));
    symptom = test(patched);
  }
  if (symptom) faults.resize(1);

  // A difference is a fault only if the candidate is wrong with all the others mended.
  for (size_t i = 0; i < faults.size() && faults.size() > 1;) {
    if (const std::optional<Blame> alone =
            test(PatchedButFor(model, candidate, faults, faults[i]))) {
      TakeSymptom(*alone, faults[i++].blame);
    } else {
      faults.erase(faults.begin() + i);
    }
  }
  for (Fault& fault : faults) fault.alone = PatchedButFor(model, candidate, faults, fault);
  return {std::move(faults), /*is_mended=*/!symptom};
}

std::vector<SiteResult> ErrorsAlong(const Graph& model, const Graph& candidate,
                                    const NamedTensors& witness) {
  const std::optional<Alignment> alignment = ByValues(Aligner(model, witness), model, candidate);
  if (!alignment) return {};
  std::unordered_map<std::string, Value> ours;
  for (const Node* node : ComputedNodes(model)) ours.emplace(node->name(), node->output());
  std::unordered_map<std::string, Value> counterparts;
  for (const Anchor& anchor : FindAnchors(model, candidate, Structure(model, candidate)))
    counterparts.emplace(anchor.theirs.name(), anchor.ours);
  for (const auto& [theirs, name] : alignment->twins) {
    if (ours.contains(name)) counterparts.insert_or_assign(theirs, ours.at(name));
  }
  counterparts.merge(ours);

  const NodeFunction compute = [](const Node& node, const Tensors& operands) {
    return EvaluateOp(node.op(), operands);
  };
  Replay values(model, witness, compute);
  std::vector<SiteResult> errors;
  EvaluateWith(
      candidate, witness, Precision::kDeclared, [&](const Node& node, const Tensors& operands) {
        Tensors results = compute(node, operands);
        const auto found = counterparts.find(node.name());
        if (found == counterparts.end() || found->second.type() != results[0].type())
          return results;
        const Tensor expected = values.Get(found->second);
        errors.push_back({found->second.producer().sources(), found->second.name(),
                          CompareWithin(results[0], expected, 1e-5 * LargestValue(expected))});
        return results;
      });
  return errors;
}

}  // namespace netparity
