#include "check/paths/follow.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "check/numerics/compare.h"
#include "check/numerics/rounding.h"
#include "check/paths/rival.h"
#include "graph/analysis/cutter.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

bool Chooses(const Node& node) {
  return IsDiscontinuous(node) && IsFloat(node.input(0).dtype()) &&
         !IsOneOf<Binary, Confine, Quantize, DynamicRange>(node.op());
}

// Among many values a near-tie is the rule, so these need pinning even where they decide no shape.
bool Ranks(const Node& node) {
  return IsOneOf<TopK, Suppress>(node.op()) && node.is_computed() && Chooses(node);
}

class Follower {
 public:
  Follower(const Following& following, Path& path) : following_(&following), path_(&path) {
    if (following.rival != nullptr) rival_.emplace(*following.rival);
  }

  Tensor Answer(const Question& question) {
    if (path_->turns.size() == following_->most_turns)
      FailUnsupported("the data decides more than {} times how the run goes on",
                      following_->most_turns);
    Tensor answer = Compute(*question.graph, *question.given, question.value, question.is_live);
    const auto forced = following_->forced.find(WithoutTrips(question.node));
    if (question.kind == Question::Kind::kBranch && forced != following_->forced.end())
      answer = Tensor::Filled(answer.type(), forced->second ? 1 : 0);
    path_->turns.push_back(
        {question.node, question.kind, answer,
         fmt::format("turn {} of the {}", asked_.size(), rival_ ? "candidate" : "model")});
    asked_.push_back(question.value);
    if (question.kind == Question::Kind::kSize && LargestSizeIn(answer) > following_->largest_size)
      FailUnsupported("the inputs ask for a size of {}", LargestSizeIn(answer));
    return answer;
  }

  void Finish(Model& model) {
    Graph& graph = model.graph;
    const auto is_read = [](Value value) { return value.is_graph_output(); };
    for (const Node& node : graph.nodes()) {
      if (following_->pinning != Pinning::kNone && Ranks(node) &&
          !seen_.contains(node.output().id()))
        Compute(graph, model.inputs, node.output(), is_read);
    }
    if (path_->inputs.empty()) return;
    if (rival_) path_->may_have_flipped = rival_->MayHaveFlipped();
    NoteSureOutputs(graph);
    KeepWhole(graph);
    Pin(graph);
  }

 private:
  Tensor Compute(const Graph& graph, const NamedTensors& given, Value wanted,
                 const std::function<bool(Value)>& is_live) {
    // A stage's nodes keep the names that they have now.
    std::unordered_map<std::string, Value> choosers;
    for (const Node* node : cutter_.NodesLeft({{"", wanted}})) {
      if (Chooses(*node)) choosers.emplace(node->name(), node->output());
    }
    const Graph stage = cutter_.Until(
        wanted, [&](Value value) { return Chooses(value.producer()) || is_live(value); });
    for (const Value input : stage.inputs()) {
      if (values_.contains(input.name())) continue;
      const Tensor drawn = following_->draw(
          graph, given, *std::ranges::find(graph.inputs(), input.name(), &Value::name));
      for (NamedTensors* tensors : {&path_->inputs, &values_, &exact_values_})
        tensors->emplace(input.name(), drawn);
    }

    std::unordered_map<const Node*, Record> records;
    values_.merge(EvaluateWith(
        stage, values_, Precision::kDeclared, [&](const Node& node, const Tensors& operands) {
          Tensors results = EvaluateOp(node.op(), operands);
          if (!Chooses(node) || following_->pinning == Pinning::kNone) return results;
          const Record& record =
              records
                  .emplace(&node, Note(choosers.at(node.name()),
                                       {std::make_shared<const Graph>(Extract({&node})), operands,
                                        results[0]}))
                  .first->second;
          return Tensors{path_->choices[record.choice].result};
        }));
    if (following_->pinning == Pinning::kFragile) FindFragile(stage, records);
    for (const Record& record : records | std::views::values) {
      const Choice& choice = path_->choices[record.choice];
      if (following_->pinning == Pinning::kAll || choice.is_fragile)
        pins_.emplace(record.value.id(), std::pair(record.value, choice.result));
    }
    return values_.at(Cutter::SavedName(wanted));
  }

  struct Record {
    // In the whole graph.
    Value value;
    size_t choice;
    // The model's, if this is a candidate's and has one.
    const Choice* twin;
  };

  Record Note(Value value, Choice choice) {
    const Choice* twin = rival_ ? rival_->Pair(choice) : nullptr;
    if (twin != nullptr && twin->is_fragile) {
      choice.result = twin->result;
      choice.is_fragile = true;
    }
    seen_.insert(value.id());
    path_->choices.push_back(std::move(choice));
    return {value, path_->choices.size() - 1, twin};
  }

  // Runs the stage again in float64, which shows how far the operands of each choice may be off.
  void FindFragile(const Graph& stage, const std::unordered_map<const Node*, Record>& records) {
    exact_values_.merge(EvaluateWith(
        stage, exact_values_, Precision::kFloat64, [&](const Node& node, const Tensors& operands) {
          const auto record = records.find(&node);
          if (record == records.end()) return EvaluateOp(node.op(), operands, Precision::kFloat64);
          Choice& choice = path_->choices[record->second.choice];
          const Tensor exact =
              choice.result.ConvertedTo(Widened(choice.result.dtype(), Precision::kFloat64));
          for (const double direction : {-1, 1}) {
            choice.is_fragile =
                choice.is_fragile ||
                !CompareWithin(
                     EvaluateOp(node.op(), Pushed(node, operands, choice.operands, direction),
                                Precision::kFloat64)[0],
                     exact, 0)
                     .agrees();
          }
          const Choice* twin = record->second.twin;
          if (rival_ && choice.is_fragile && (twin == nullptr || twin->result != choice.result))
            rival_->NoteLoneFragile();
          return Tensors{exact};
        }));
  }

  void NoteSureOutputs(const Graph& graph) {
    std::vector<bool> is_unsure(graph.value_id_limit());
    for (const Node& node : graph.nodes()) {
      const bool reads_unsure = std::ranges::any_of(
          node.inputs(), [&](Value input) -> bool { return is_unsure[input.id()]; });
      for (const Value value : node.outputs())
        is_unsure[value.id()] = reads_unsure || pins_.contains(value.id());
    }
    // All that comes after a turn may depend on it.
    if (std::ranges::any_of(asked_, [&](Value value) -> bool { return is_unsure[value.id()]; }))
      return;
    for (const auto& [name, value] : graph.outputs()) {
      if (!is_unsure[value.id()]) path_->sure_outputs.insert(name);
    }
  }

  void KeepWhole(const Graph& graph) {
    std::vector<GraphOutput> outputs = graph.outputs();
    for (size_t i = 0; i < asked_.size(); ++i)
      outputs.push_back({path_->turns[i].output, asked_[i]});
    Graph whole = Cutter().Rest(outputs);
    for (const Value input : graph.inputs()) {
      if (std::ranges::count(whole.inputs(), input.name(), &Value::name) == 0)
        whole.AddInput(input.name(), input.type());
    }
    whole.SetNarrowTypes(graph.narrow_types());
    path_->whole = std::make_shared<const Graph>(std::move(whole));
  }

  void Pin(Graph& graph) {
    std::vector<std::pair<Value, std::string>> deciding;
    for (const auto& [id, pin] : pins_) {
      const auto& [value, result] = pin;
      const Node& node = value.producer();
      for (const Value operand : node.inputs())
        deciding.emplace_back(operand, node.sources().back());
      graph.ReplaceUses(value, graph
                                   .Add(Constant{result}, {},
                                        {.names = {value.name() + ".pinned"},
                                         .sources = node.sources(),
                                         .before = &node})
                                   .output());
    }
    if (following_->pinning == Pinning::kAll) {
      for (size_t i = 0; i < asked_.size(); ++i)
        deciding.emplace_back(asked_[i], path_->turns[i].node);
      AddDecidingOutputs(graph, deciding);
    }
    graph.RemoveUnusedNodes();
  }

  // For those that no output depends on any more.
  void AddDecidingOutputs(Graph& graph, std::vector<std::pair<Value, std::string>> deciding) const {
    std::unordered_set<const Node*> checked;
    const auto is_checked = [&](Value value) { return checked.contains(&value.producer()); };
    const auto check = [&](Value value) {
      for (const Node* node : NodesBehind({value}, is_checked)) checked.insert(node);
    };
    for (const GraphOutput& output : graph.outputs()) check(output.value);
    // From the last on, since what is checked for a later one may include an earlier one.
    std::ranges::sort(deciding, std::greater(), [](const auto& entry) { return entry.first.id(); });
    for (const auto& [value, node] : deciding) {
      if (!value.producer().is_computed() || is_checked(value) || pins_.contains(value.id()))
        continue;
      graph.AddOutput(fmt::format("{}{} ({})", kDecidingOutput, node, value.name()), value);
      check(value);
    }
  }

  const Following* following_;
  Path* path_;
  std::optional<Rival> rival_;
  Cutter cutter_;
  // The inputs and what the stages have saved, as declared and in float64.
  NamedTensors values_;
  NamedTensors exact_values_;
  Values asked_;
  // These two go by the values' ids.
  std::unordered_set<size_t> seen_;
  std::map<size_t, std::pair<Value, Tensor>> pins_;
};

}  // namespace

Model Follow(const Blueprint& blueprint, ImportOptions options, const Following& following,
             Path& path) {
  path = {};
  Follower follower(following, path);
  options.answer = std::bind_front(&Follower::Answer, &follower);
  Model model = blueprint(options);
  follower.Finish(model);
  return model;
}

}  // namespace netparity
