#include "formats/caffe2/import.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "formats/caffe2/operators.h"
#include "formats/caffe2/placer.h"
#include "formats/caffe2/wire.pb.h"
#include "formats/node_builder.h"
#include "graph/error.h"
#include "graph/placement.h"

namespace netparity::caffe2 {
namespace {

const std::map<std::string_view, Operator>& Operators() {
  static const auto kByType = [] {
    std::map<std::string_view, Operator> by_type;
    for (const auto family : {SpatialOperators, LayerOperators, TensorOperators, FillOperators}) {
      for (const Operator& op : family()) by_type.emplace(op.type, op);
    }
    return by_type;
  }();
  return kByType;
}

void RequireKnownOperators(const wire::NetDef& net) {
  ByName<int> unknown;
  for (const wire::OperatorDef& op : net.op()) {
    if (!Operators().contains(op.type())) ++unknown[op.type()];
  }
  RefuseOperators(unknown);
}

void RequireCount(std::string_view what, int count, Range range) {
  Require(count >= range.least, "takes at least {} {}, got {}", range.least, what, count);
  Require(count <= range.most, "takes at most {} {}, got {}", range.most, what, count);
}

class Importer {
 public:
  Importer(const Net& net, const Blobs& blobs)
      : net_(net.proto()),
        blobs_(blobs),
        declared_(net_.external_input().begin(), net_.external_input().end()),
        placer_(net_) {
    RequireKnownOperators(net_);
    // Inputs claim their names first.
    for (const auto& [name, type] : blobs.inputs)
      latest_.emplace(name, graph().AddInput(name, type));
    for (int index = 0; index < net_.op_size(); ++index) {
      const wire::OperatorDef& op = net_.op(index);
      const bool goes_by_output = op.name().empty() && !op.output().empty();
      const std::string name = node_names_.Claim(goes_by_output ? op.output(0) : op.name());
      result_.operator_types.emplace(name, op.type());
      WithContext(fmt::format("node {} ({})", name, op.type()), [&] { Lower(op, index, name); });
    }
  }

  const std::set<std::string>& written() const { return written_; }

  ImportedNet Finish(const std::vector<std::string>& outputs) && {
    for (const std::string& name : outputs) {
      const std::optional<Value> value = Find(name);
      if (!value) Fail("nothing produces the output {}", name);
      if (std::ranges::count(net_.external_output(), name) > 0)
        placer_.RequireFetchable(name, *value);
      graph().AddOutput(name, *value);
    }
    graph().RemoveUnusedNodes();
    InsertCopies(graph());
    return std::move(result_);
  }

 private:
  Graph& graph() { return result_.graph; }

  std::optional<Value> Find(const std::string& name) {
    if (const auto found = latest_.find(name); found != latest_.end()) return found->second;
    const auto constant = blobs_.constants.find(name);
    if (constant == blobs_.constants.end()) return std::nullopt;
    return latest_.emplace(name, graph().AddConstant(name, constant->second)).first->second;
  }

  Value Read(const std::string& name) {
    Require(declared_.empty() || declared_.contains(name) || written_.contains(name),
            "reads {}, which is neither an external input nor written before", name);
    const std::optional<Value> value = Find(name);
    if (!value) Fail("reads {}, which has no value", name);
    return *value;
  }

  Ints KnownInts(Value value) {
    if (const Tensor* constant = ConstantValue(value)) return constant->ToInts();
    const auto given = blobs_.input_values.find(value.name());
    if (!value.producer().Is<Input>() || given == blobs_.input_values.end()) {
      FailUnsupported("a shape depends on the values of {}, which are not known", value.name());
    }
    result_.specialized_for.push_back(value.name());
    return given->second.ToInts();
  }

  Value DropoutSeed() {
    const std::string name(kDropoutSeed);
    if (!latest_.contains(name)) latest_.emplace(name, graph().AddInput(name, {DType::kI64, {}}));
    return latest_.at(name);
  }

  uint32_t Seed(const wire::OperatorDef& op, int index) const {
    const wire::DeviceOption& device = DeviceOf(op, net_);
    return device.has_random_seed() ? device.random_seed() : index + 1;
  }

  void Lower(const wire::OperatorDef& op, int index, const std::string& name) {
    const Operator& rule = Operators().at(op.type());
    RequireCount("inputs", op.input_size(), rule.inputs);
    RequireCount("outputs", op.output_size(), rule.outputs);
    Require(rule.allows_in_place ||
                std::ranges::find_first_of(op.input(), op.output()) == op.input().end(),
            "cannot overwrite its own input");
    Values inputs;
    for (const std::string& input : op.input()) inputs.push_back(Read(input));

    const size_t first_id = graph().value_id_limit();
    NodeBuilder builder(graph(), name, blobs_.store);
    const Arguments args(op);
    const Values results = rule.lower({.b = builder,
                                       .args = args,
                                       .inputs = inputs,
                                       .input_names = {op.input().begin(), op.input().end()},
                                       .output_names = {op.output().begin(), op.output().end()},
                                       .on_nnpack = op.engine() == kNnpackEngine,
                                       .seed = Seed(op, index),
                                       .known_ints = [this](Value v) { return KnownInts(v); },
                                       .dropout_seed = [this] { return DropoutSeed(); }});
    for (int i = 0; i < op.output_size() && i < std::ssize(results); ++i) {
      latest_.insert_or_assign(op.output(i), builder.Named(results[i], op.output(i)));
      written_.insert(op.output(i));
    }
    placer_.Place(op, inputs, first_id, graph());
  }

  const wire::NetDef& net_;
  const Blobs& blobs_;
  std::set<std::string> declared_;
  std::set<std::string> written_;
  std::unordered_map<std::string, Value> latest_;
  Placer placer_;
  UniqueNames node_names_;
  ImportedNet result_;
};

Blobs ModelBlobs(const Net& predict, const NamedTensors& parameters, const ImportOptions& options) {
  Blobs blobs{
      .constants = parameters, .input_values = options.input_values, .store = options.store};
  std::vector<std::string> missing;
  std::vector<std::string> given_blobs = NeededBlobs(predict);
  // A rewrite may leave an input that nothing reads any more.
  for (const std::string& name : predict.proto().external_input()) {
    if (options.ShapeOf(name)) given_blobs.push_back(name);
  }
  for (const std::string& name : given_blobs) {
    if (const std::optional<Shape> shape = options.ShapeOf(name)) {
      // A net does not declare types. NumPy's default is float64, and Caffe2's is float32.
      const auto given = options.input_values.find(name);
      const auto filled = parameters.find(name);
      DType dtype = DType::kF32;
      if (given != options.input_values.end() && !IsFloat(given->second.dtype())) {
        dtype = given->second.dtype();
      }
      if (filled != parameters.end()) dtype = filled->second.dtype();
      blobs.inputs.emplace(name, TensorType{dtype, *shape});
    } else if (!parameters.contains(name)) {
      missing.push_back(name);
    }
  }
  if (missing.empty()) return blobs;
  constexpr size_t kMostListed = 4;
  Fail(
      "nothing gives {}{}. Name each input with --inputs or --input-shapes {}:[1,3,224,224]{}",
      fmt::join(std::views::take(missing, kMostListed), ", "),
      missing.size() > kMostListed ? fmt::format(" and {} more", missing.size() - kMostListed) : "",
      missing[0], missing.size() > 1 ? ", and the weights with --init" : "");
}

}  // namespace

ImportedNet ImportForWorkspace(const Net& net, const Blobs& blobs) {
  return WithContext(net.origin(), [&] {
    Importer importer(net, blobs);
    const auto& declared = net.proto().external_output();
    std::vector<std::string> outputs(declared.begin(), declared.end());
    for (const std::string& name : importer.written()) {
      const bool updates = blobs.inputs.contains(name) || blobs.constants.contains(name);
      if (declared.empty() || updates) outputs.push_back(name);
    }
    return std::move(importer).Finish(outputs);
  });
}

std::vector<std::string> NeededBlobs(const Net& net) {
  std::vector<std::string> needed;
  std::set<std::string_view> seen;
  for (const wire::OperatorDef& op : net.proto().op()) {
    for (const std::string& input : op.input()) {
      if (seen.insert(input).second) needed.push_back(input);
    }
    seen.insert(op.output().begin(), op.output().end());
  }
  // An input may pass straight through.
  const auto& declared = net.proto().external_input();
  for (const std::string& output : net.proto().external_output()) {
    const bool is_input = std::ranges::find(declared, output) != declared.end();
    if (is_input && seen.insert(output).second) needed.push_back(output);
  }
  return needed;
}

NamedTensors RunFills(const Net& net) {
  return WithContext(net.origin(), [&] {
    const std::vector<std::string> needed = NeededBlobs(net);
    if (!needed.empty()) Fail("it reads {}, so it is not a net of fills", needed[0]);
    const Blobs none;
    Importer importer(net, none);
    const std::vector<std::string> written(importer.written().begin(), importer.written().end());
    const Graph graph = std::move(importer).Finish(written).graph;
    NamedTensors blobs;
    for (const auto& [name, value] : graph.outputs()) {
      Require(value.is_constant(), "{} differs from run to run", name);
      blobs.emplace(name, *ConstantValue(value));
    }
    return blobs;
  });
}

Model ImportModel(const Net& predict, const NamedTensors& parameters, ImportOptions options) {
  return WithContext(predict.origin(), [&] {
    const wire::NetDef& net = predict.proto();
    RequireKnownOperators(net);
    if (!options.dims.empty())
      Fail("a Caffe2 net has no dimension {}", options.dims.begin()->first);
    std::vector<std::string> outputs = OutputsOf(net);
    outputs.insert(outputs.end(), options.extra_outputs.begin(), options.extra_outputs.end());

    Model model;
    std::vector<std::string> unfilled = NeededBlobs(predict);
    std::erase_if(unfilled, [&](const std::string& name) { return parameters.contains(name); });
    NameGivenValues(unfilled, options.input_values, model.notes);
    Blobs blobs = ModelBlobs(predict, parameters, options);
    std::vector<std::string> deciding;
    try {
      ImportedNet imported = Importer(predict, blobs).Finish(outputs);
      model.graph = std::move(imported.graph);
      deciding = std::move(imported.specialized_for);
      model.operator_types =
          std::make_shared<ByName<std::string>>(std::move(imported.operator_types));
    } catch (Error& error) {
      // Published init nets fill their data blob with a placeholder.
      if (blobs.inputs.empty() && error.kind() == ErrorKind::kBadInput) {
        error.AddContext("with no input named by --inputs or --input-shapes");
      }
      throw;
    }
    AcceptInputs(options, model);
    if (deciding.empty()) return model;

    // As inputs, they would seem to take other values too.
    for (const std::string& name : deciding) model.fixed_inputs.insert(model.inputs.extract(name));
    for (const auto& [name, value] : model.fixed_inputs) {
      blobs.inputs.erase(name);
      blobs.constants.insert_or_assign(name, value);
    }
    model.graph = Importer(predict, blobs).Finish(outputs).graph;
    model.NoteFixedInputs();
    return model;
  });
}

std::vector<std::string_view> OperatorTypes() {
  const auto types = std::views::keys(Operators());
  return {types.begin(), types.end()};
}

}  // namespace netparity::caffe2
