#include "formats/onnx/import.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <ranges>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "formats/node_builder.h"
#include "formats/onnx/input_types.h"
#include "formats/onnx/model_file.h"
#include "formats/onnx/operators/operators.h"
#include "graph/analysis/verifier.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

const std::map<std::string_view, Operator>& Operators() {
  static const auto kByType = [] {
    std::map<std::string_view, Operator> by_type;
    for (const auto family :
         {ElementwiseOperators, GeneratorOperators, IndexingOperators, NormalizationOperators,
          ProductOperators, RecurrentOperators, ReductionOperators, ResizeOperators, ShapeOperators,
          SpatialOperators}) {
      for (const Operator& op : family()) by_type.emplace(op.type, op);
    }
    return by_type;
  }();
  return kByType;
}

void RequireKnownOperators(const wire::GraphProto& main) {
  ByName<int> unknown;
  for (std::vector graphs = {&main}; !graphs.empty();) {
    const wire::GraphProto& graph = *graphs.back();
    graphs.pop_back();
    for (const wire::NodeProto& node : graph.node()) {
      if (!IsStandardDomain(node.domain())) {
        ++unknown[node.domain() + "." + node.op_type()];
      } else if (!Operators().contains(node.op_type())) {
        ++unknown[node.op_type()];
      }
      for (const wire::AttributeProto& attribute : node.attribute()) {
        if (attribute.has_g()) graphs.push_back(&attribute.g());
        for (const wire::GraphProto& body : attribute.graphs()) graphs.push_back(&body);
      }
    }
  }
  RefuseOperators(unknown);
}

// The graph inputs that a value is computed from.
std::set<std::string> InputsBehind(Value value) {
  std::set<std::string> names;
  std::unordered_set<const Node*> seen = {&value.producer()};
  for (std::vector pending = {&value.producer()}; !pending.empty();) {
    const Node& node = *pending.back();
    pending.pop_back();
    if (node.Is<Input>()) names.insert(node.name());
    for (const Value input : node.inputs()) {
      if (seen.insert(&input.producer()).second) pending.push_back(&input.producer());
    }
  }
  return names;
}

// Thrown when a shape depends on these inputs. The import starts again with them as constants, so
// that everything computed from them folds in the model's own precision.
struct NeedsValues {
  std::set<std::string> inputs;
};

// All that is the same for every shape.
struct Parsed {
  Parsed(const std::filesystem::path& path, Weights weights) : file(path) {
    RequireKnownOperators(file.graph());
    opset = file.Opset();
    const std::vector<std::string> names = file.NodeNames();
    for (const int index : file.NodeOrder()) {
      const wire::NodeProto& node = file.graph().node(index);
      nodes.push_back({&node, &Operators().at(node.op_type()), names[index],
                       fmt::format("node {} ({})", names[index], node.op_type())});
      operator_types->emplace(names[index], node.op_type());
    }
    file.ReadTensors(weights);
  }

  struct Entry {
    const wire::NodeProto* proto;
    const Operator* rule;
    std::string name;
    // How messages name it.
    std::string context;
  };

  ModelFile file;
  int64_t opset = 0;
  // In an order in which they can run.
  std::vector<Entry> nodes;
  std::shared_ptr<ByName<std::string>> operator_types = std::make_shared<ByName<std::string>>();
};

class Importer {
 public:
  // `fixed` holds the inputs that are constants.
  Importer(const Parsed& parsed, const ImportOptions& options,
           const std::vector<TypedInput>& inputs, const NamedTensors& fixed)
      : parsed_(&parsed), store_(options.store), trace_(options.trace) {
    if (trace_ != nullptr) trace_->clear();
    values_.reserve(2 * parsed.nodes.size());
    for (const auto& [name, type] : inputs) {
      Define(name, fixed.contains(name) ? graph_.AddConstant(name, fixed.at(name))
                                        : graph_.AddInput(name, type));
    }
  }

  Graph Import(const std::vector<std::string>& extra_outputs, std::vector<std::string>& notes) && {
    const wire::GraphProto& proto = parsed_->file.graph();
    for (const Parsed::Entry& node : parsed_->nodes)
      WithContext(node.context, [&] { Lower(node); });
    for (const wire::ValueInfoProto& output : proto.output()) AddOutput(output);
    for (const std::string& name : extra_outputs) graph_.AddOutput(name, Output(name));
    graph_.RemoveUnusedNodes();
    Verify(graph_);
    notes.insert(notes.end(), notes_.begin(), notes_.end());
    return std::move(graph_);
  }

 private:
  void Define(const std::string& name, Value value) {
    Require(values_.emplace(name, value).second, "{} is defined twice", name);
  }

  std::optional<Value> Find(const std::string& name) {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    if (refused_.contains(name)) FailUnsupported("{}", refused_.at(name));
    const std::optional<Tensor> initializer = parsed_->file.Initializer(name);
    if (!initializer) return std::nullopt;
    if (parsed_->file.IsNarrowInitializer(name)) narrow_.insert(name);
    return values_.emplace(name, graph_.AddConstant(name, *initializer)).first->second;
  }

  Value Output(const std::string& name) {
    const std::optional<Value> value = Find(name);
    if (!value) Fail("nothing produces the output {}", name);
    return *value;
  }

  void AddOutput(const wire::ValueInfoProto& output) {
    const Value value = Output(output.name());
    graph_.AddOutput(output.name(), value);
    if (!output.has_type() ||
        (output.type().has_tensor_type() && output.type().tensor_type().elem_type() == 0))
      return;
    WithContext("the output " + output.name(), [&] {
      Require(DeclaredDType(output) == value.dtype(), "it is declared {}, but is {}",
              DeclaredDType(output), value.dtype());
    });
    // Runtimes run such a file all the same.
    if (const Declaration declared = DeclarationOf(output); !declared.Admits(value.shape())) {
      notes_.insert(fmt::format("the output {} is declared {}, but is {}", output.name(),
                                declared.ShapeText(), ToString(value.shape())));
    }
  }

  static Tensor Known(Value value) {
    if (const Tensor* constant = ConstantValue(value)) return *constant;
    throw NeedsValues{InputsBehind(value)};  // NOLINT(bugprone-std-exception-baseclass): no fault.
  }

  void Lower(const Parsed::Entry& entry) {
    const wire::NodeProto& node = *entry.proto;
    const Operator& rule = *entry.rule;
    const std::string& context = entry.context;
    NodeBuilder builder(graph_, entry.name, store_);
    Attributes attributes(node, parsed_->file);
    Site site = {.b = builder,
                 .attributes = attributes,
                 .opset = parsed_->opset,
                 .output_count = static_cast<size_t>(node.output_size()),
                 .known = Known,
                 .note = [&](const std::string& text) { notes_.insert(context + ": " + text); }};
    for (const std::string& input : node.input()) {
      site.inputs.push_back(input.empty() ? std::nullopt : Find(input));
      Require(input.empty() || site.inputs.back(), "reads {}, which nothing defines", input);
    }
    while (!site.inputs.empty() && !site.inputs.back()) site.inputs.pop_back();
    while (site.output_count > 1 && node.output(site.output_count - 1).empty() &&
           node.op_type() != "Split")
      --site.output_count;
    Require(site.inputs.size() <= rule.most_inputs, "takes at most {} inputs, got {}",
            rule.most_inputs, site.inputs.size());
    Require(site.output_count > 0, "has no output");

    if (trace_ != nullptr) trace_->push_back({entry.name, node.op_type(), Traced(node.input())});
    const Values results = rule.lower(site);
    attributes.RefuseUnread();
    TrackNarrowFloats(node, results[0]);
    for (int i = 0; i < node.output_size(); ++i) {
      const std::string& output = node.output(i);
      if (output.empty()) continue;
      if (i < std::ssize(results)) {
        Define(output, builder.Named(results[i], output));
      } else {
        refused_.emplace(output, fmt::format("output {} of {} is not supported", i, context));
      }
    }
    if (trace_ != nullptr) trace_->back().outputs = Traced(node.output());
  }

  template <typename Names>
  std::vector<TracedValue> Traced(const Names& names) const {
    std::vector<TracedValue> traced;
    for (const std::string& name : names) {
      const auto found = values_.find(name);
      if (found == values_.end()) continue;
      const Tensor* constant = ConstantValue(found->second);
      traced.push_back({name, found->second.type(),
                        constant != nullptr ? std::optional(*constant) : std::nullopt});
    }
    return traced;
  }

  // Widening is exact for weights that are only moved and then cast. Computing in 16 bits rounds
  // where we would not.
  void TrackNarrowFloats(const wire::NodeProto& node, Value result) {
    const auto is_narrow = [&](const std::string& name) { return narrow_.contains(name); };
    const bool makes_narrow =
        std::ranges::any_of(node.attribute(), [](const wire::AttributeProto& attribute) {
          return IsNarrowFloat(attribute.t().data_type());
        });
    const std::string& type = node.op_type();
    const bool leaves_narrow =
        type == "Cast" || type == "Shape" || (type == "CastLike" && !is_narrow(node.input(1)));
    if (leaves_narrow || (!makes_narrow && std::ranges::none_of(node.input(), is_narrow))) return;
    constexpr auto kMovers = std::to_array<std::string_view>(
        {"Concat", "Constant", "ConstantOfShape", "Expand", "Flatten", "Gather", "GatherElements",
         "GatherND", "Identity", "Reshape", "Slice", "Split", "Squeeze", "Tile", "Transpose",
         "Unsqueeze"});
    // Such parameters are converted to the input's type by definition.
    if (type == "BatchNormalization" && !is_narrow(node.input(0))) return;
    if (std::ranges::count(kMovers, type) == 0) {
      FailUnsupported(
          "computing in 16-bit floats is not supported; they may only be weights that are cast");
    }
    if (IsFloat(result.dtype())) narrow_.insert(node.output().begin(), node.output().end());
  }

  const Parsed* parsed_;
  WeightStore* store_;
  Trace* trace_;
  Graph graph_;
  // The names are the file's and the caller's.
  absl::flat_hash_map<std::string_view, Value> values_;
  // The outputs that no lowering gives, with the error for reading one.
  std::unordered_map<std::string, std::string> refused_;
  std::unordered_set<std::string> narrow_;
  std::set<std::string> notes_;
};

std::vector<std::string> UninitializedInputs(const wire::GraphProto& graph) {
  std::unordered_set<std::string_view> initialized;
  for (const wire::TensorProto& tensor : graph.initializer()) initialized.insert(tensor.name());
  std::vector<std::string> names;
  for (const wire::ValueInfoProto& input : graph.input()) {
    if (!initialized.contains(input.name())) names.push_back(input.name());
  }
  return names;
}

Model Import(const Parsed& parsed, ImportOptions options) {
  const ModelFile& file = parsed.file;
  Model model = {.operator_types = parsed.operator_types};
  NameGivenValues(UninitializedInputs(file.graph()), options.input_values, model.notes);
  const std::vector<TypedInput> inputs = ResolveInputs(file.graph(), options, model.notes);
  for (const auto& [name, type] : inputs) model.graph.AddInput(name, type);
  AcceptInputs(options, model);

  NamedTensors fixed;
  while (true) {
    try {
      model.graph =
          Importer(parsed, options, inputs, fixed).Import(options.extra_outputs, model.notes);
      break;
    } catch (const NeedsValues& needs) {
      for (const std::string& name : needs.inputs) {
        Require(model.inputs.contains(name),
                "a shape depends on the values of the input {}; give them with --inputs", name);
        fixed.insert(model.inputs.extract(name));
      }
    }
  }
  model.fixed_inputs = fixed;
  model.is_specialized = HasOpenSizes(file.graph());
  model.NoteFixedInputs();
  return model;
}

}  // namespace

ModelSource ReadSource(const std::filesystem::path& path, Weights weights) {
  const auto parsed =
      WithContext(path.string(), [&] { return std::make_shared<const Parsed>(path, weights); });
  return {[parsed, name = path.string()](const ImportOptions& options) {
            return WithContext(name, [&] { return Import(*parsed, options); });
          },
          InterfaceOf(parsed->file.graph(), parsed->file.ir_version())};
}

Model ImportModel(const std::filesystem::path& path, const ImportOptions& options) {
  return ReadSource(path, Weights::kHeld).blueprint(options);
}

std::vector<std::string> InputNames(const std::filesystem::path& path) {
  return WithContext(path.string(), [&] { return UninitializedInputs(ModelFile(path).graph()); });
}

std::vector<std::string_view> OperatorTypes() {
  const auto types = std::views::keys(Operators());
  return {types.begin(), types.end()};
}

}  // namespace netparity::onnx
