#include "formats/onnx/lowering/importer.h"

#include <absl/container/flat_hash_set.h>

#include "formats/node_builder.h"
#include "formats/onnx/lowering/narrow_arithmetic.h"
#include "formats/onnx/lowering/old_opsets.h"
#include "formats/onnx/lowering/scope.h"
#include "formats/onnx/lowering/streams.h"
#include "graph/analysis/extract.h"
#include "graph/analysis/verifier.h"
#include "graph/error.h"
#include "graph/support/limits.h"
#include "kernels/plain/recipe.h"

namespace netparity::onnx {
namespace {

// A graph, a body or a function that is being lowered.
struct Frame {
  Scope scope;
  // What the names of its nodes and values start with.
  std::string path;
  // Those of the innermost call of a function.
  Attributes::ByName call_attributes;
  size_t step = 0;
  // What the present step's bodies have given so far, and the first value that it has made since.
  absl::flat_hash_set<size_t> held;
  size_t first_fresh_id = 0;

  const Body::Step& present() const { return scope.body().steps[step]; }
  std::string present_name() const { return path + present().name; }
};

// NOLINTBEGIN(misc-no-recursion): Nesting bounds it.
class Importer final : public Host {
 public:
  Importer(const Program& program, const ImportOptions& options, const NamedTensors& fixed)
      : program_(&program),
        options_(&options),
        fixed_(&fixed),
        main_{Scope(program.main(), nullptr)} {
    if (options.trace != nullptr) options.trace->clear();
  }

  void Import(const std::vector<TypedInput>& inputs, Model& model) && {
    const wire::GraphProto& proto = program_->file().graph();
    given_ = &model.inputs;
    DefineInputs(proto, inputs);
    graph_.SetNarrowTypes(narrow_types_);
    Run(main_);
    for (const wire::ValueInfoProto& output : proto.output()) {
      const Datum datum = Output(main_, output.name());
      AddOutput(output.name(), datum);
      WithContext("the output " + output.name(), [&] { CompareWithDeclaration(output, datum); });
    }
    for (const std::string& name : options_->extra_outputs) AddOutput(name, Output(main_, name));
    if (answers_.empty()) graph_.RemoveUnusedNodes();
    Verify(graph_);
    graph_.SetNarrowTypes(std::move(narrow_types_));
    if (!inner_types_.empty()) {
      inner_types_.insert(model.operator_types->begin(), model.operator_types->end());
      model.operator_types = std::make_shared<ByName<std::string>>(std::move(inner_types_));
    }
    model.graph = std::move(graph_);
    model.draws = std::move(draws_);
    model.may_round = std::move(may_round_);
    model.notes.insert(model.notes.end(), notes_.begin(), notes_.end());
  }

  Tensor Ask(Value value, Question::Kind kind) override {
    if (const Tensor* constant = ConstantValue(value)) return *constant;
    if (value.is_constant()) return plain::EvaluateConstant(value);
    if (value.type().element_count() == 0) return Tensor(value.type());
    if (!options_->answer) {
      const std::vector<std::string> inputs = InputsBehind({value});
      throw NeedsValues{
          {inputs.begin(), inputs.end()}};  // NOLINT(bugprone-std-exception-baseclass): no fault.
    }
    if (const auto known = answers_.find(value.id()); known != answers_.end()) return known->second;

    // Each costs a plan of its own.
    constexpr size_t kMostQuestions = 10'000;
    if (answers_.size() == kMostQuestions)
      FailUnsupported("the data decides over {} times how the run goes on, which is the limit",
                      kMostQuestions);
    Values live;
    for (const Frame* frame : frames_) frame->scope.AddLive(frame->step, live);
    absl::flat_hash_set<size_t> ids;
    for (const Value other : live) ids.insert(other.id());
    const Frame& frame = *frames_.back();
    const auto is_live = [&](Value other) {
      return other.id() >= frame.first_fresh_id || ids.contains(other.id()) ||
             std::ranges::any_of(
                 frames_, [&](const Frame* outer) { return outer->held.contains(other.id()); });
    };
    return answers_[value.id()] =
               options_->answer({value, kind, frame.present_name(), is_live, &graph_, given_});
  }

  Data Call(const wire::GraphProto& body, Data arguments, const std::string& path) override {
    Frame& caller = *frames_.back();
    Frame frame = {Scope(program_->BodyOf(body), &caller.scope), caller.present_name() + path + "/",
                   caller.call_attributes};
    return WithContext(path.substr(path.starts_with('/') ? 1 : 0),
                       [&] { return Call(frame, std::move(arguments)); });
  }

  void CountTrip() override { RequireOperatorCount(++trips_); }

  Value Draw(bool is_normal, const Shape& shape, std::optional<float> seed) override {
    const Frame& frame = *frames_.back();
    DrawSite site = {frame.present_name(),
                     frame.path + frame.present().proto->output(0),
                     {is_normal, shape},
                     NeighboursOf(frame.present(), frame.scope.body())};
    if (site.node.find("]/body/") == std::string::npos) site.seed = seed;
    site.draw.stream = ChooseStream(site, draws_, options_->rival_draws, program_->main());
    draws_.push_back(site);
    if (!seed_) {
      const std::string name(kRandomSeed);
      seed_ = options_->fixed_seed
                  ? graph_.AddConstant(name, Tensor::Of({}, {*options_->fixed_seed}))
                  : AddInput({name, {DType::kI64, {}}});
    }
    return NodeBuilder(graph_, site.node, options_->store).Emit(site.draw, {*seed_});
  }

  void PermitRounding(int64_t block) override {
    may_round_.emplace(frames_.back()->present_name(), block);
  }

  void Note(const std::string& text) override {
    notes_.insert(frames_.back()->present().context + ": " + text);
  }

  bool has_half_floats() const override { return program_->has_half_floats(); }

 private:
  Value AddInput(const TypedInput& input) {
    const DType dtype = input.type.dtype;
    if (IsNarrow(dtype)) narrow_types_.emplace(input.name, dtype);
    if (fixed_->contains(input.name)) return graph_.AddConstant(input.name, fixed_->at(input.name));
    return graph_.AddInput(input.name, {WideType(dtype), input.type.shape});
  }

  void DefineInputs(const wire::GraphProto& proto, const std::vector<TypedInput>& inputs) {
    ByName<Values> items;
    for (const TypedInput& input : inputs) {
      Value value = AddInput(input);
      // The graph thus means the same for any value of the wide type as for what a caller can give.
      if (IsNarrow(input.type.dtype) && input.type.dtype != DType::kU64 && !value.is_constant())
        value = graph_
                    .Add(Confine{input.type.dtype}, {value},
                         {.names = {input.name + ".given"}, .sources = {input.name}})
                    .output();
      if (input.sequence.empty()) {
        main_.scope.Define(input.name, {value, input.type.dtype});
      } else {
        items[input.sequence].push_back(value);
      }
    }
    for (const wire::ValueInfoProto& input : proto.input()) {
      const bool is_optional = input.type().has_optional_type();
      if (IsSequence(input) && (!is_optional || items.contains(input.name()))) {
        main_.scope.Define(input.name(),
                           Datum::Sequence(items[input.name()], DeclaredDType(input)));
      } else if (is_optional && main_.scope.Own(input.name()) == nullptr) {
        main_.scope.Define(input.name(), {});
      }
    }
  }

  Datum Output(Frame& frame, std::string_view name) {
    const std::optional<Datum> datum = frame.scope.Find(name, program_->file(), graph_);
    if (!datum) Fail("nothing produces the output {}", name);
    return *datum;
  }

  void AddOutput(const std::string& name, const Datum& datum) {
    Values tensors;
    AddTensors(datum, tensors);
    for (size_t i = 0; i < tensors.size(); ++i) {
      const std::string own = datum.sequence ? ItemName(name, i) : name;
      graph_.AddOutput(own, tensors[i]);
      if (IsNarrow(datum.dtype)) narrow_types_.emplace(own, datum.dtype);
    }
  }

  void CompareWithDeclaration(const wire::ValueInfoProto& output, const Datum& datum) {
    if (!datum.tensor || !output.has_type() ||
        (output.type().has_tensor_type() && output.type().tensor_type().elem_type() == 0))
      return;
    Require(!IsSequence(output), "it is declared a sequence, but is a tensor");
    Require(DeclaredDType(output) == datum.dtype, "it is declared {}, but is {}",
            DeclaredDType(output), datum.dtype);
    // Runtimes run such a file all the same.
    if (const Declaration declared = DeclarationOf(output);
        !declared.Admits(datum.tensor->shape())) {
      notes_.insert(fmt::format("the output {} is declared {}, but is {}", output.name(),
                                declared.ShapeText(), ToString(datum.tensor->shape())));
    }
  }

  void Run(Frame& frame) {
    const Nesting nesting(depth_);
    frames_.push_back(&frame);
    for (; frame.step < frame.scope.body().steps.size(); ++frame.step) {
      // A function may call another twice, which calls a third twice, and so on.
      RequireOperatorCount(++steps_ / 4);
      frame.held.clear();
      frame.first_fresh_id = graph_.value_id_limit();
      const std::string& context = frame.present().context;
      try {
        Lower(frame);
      } catch (...) {
        RethrowWithContext(context);
      }
    }
    frames_.pop_back();
  }

  Data Call(Frame& frame, Data arguments) {
    const Body& body = frame.scope.body();
    const bool may_leave_out = body.function != nullptr || !body.initializers.empty();
    Require(arguments.size() == body.inputs.size() ||
                (may_leave_out && arguments.size() < body.inputs.size()),
            "the body takes {} inputs, got {}", body.inputs.size(), arguments.size());
    if (body.function != nullptr) arguments.resize(body.inputs.size());
    for (size_t i = 0; i < arguments.size(); ++i) frame.scope.Define(body.inputs[i], arguments[i]);
    Run(frame);
    Frame& caller = *frames_.back();
    Data results;
    Values tensors;
    for (const std::string_view name : body.outputs)
      AddTensors(results.emplace_back(Output(frame, name)), tensors);
    for (const Value tensor : tensors) caller.held.insert(tensor.id());
    caller.first_fresh_id = graph_.value_id_limit();
    return results;
  }

  Data CallFunction(const Frame& caller, const Site& site) {
    const Body& body = program_->FunctionFor(*caller.present().proto);
    Frame frame = {Scope(body, nullptr), caller.present_name() + "/", site.attributes.all()};
    // The first of a name counts.
    for (const wire::AttributeProto& fallback : body.function->attribute_proto())
      frame.call_attributes.emplace_back(fallback.name(), &fallback);
    return Call(frame, site.data);
  }

  Data ResultsOf(const Frame& frame, Site& site) {
    const Operator* rule = frame.present().rule;
    if (rule == nullptr) return CallFunction(frame, site);
    Require(site.data.size() <= rule->most_inputs, "takes at most {} inputs, got {}",
            rule->most_inputs, site.data.size());
    if (site.opset < kFirstModernOpset) Modernize(site);
    Data results = LowerInElementTypes(*rule, site);
    site.attributes.RefuseUnread();
    return results;
  }

  void Lower(Frame& frame) {
    const Body::Step& step = frame.present();
    const wire::NodeProto& node = *step.proto;
    // A trace must show each node of the file, and a store means that there will be many imports.
    if (!step.repeats.empty() && options_->trace == nullptr && options_->store != nullptr) {
      frame.scope.Define(node.output(0), *frame.scope.Own(step.repeats));
      return;
    }
    const std::string name = frame.present_name();
    if (&frame != &main_) inner_types_.emplace(name, node.op_type());
    NodeBuilder builder(graph_, name, options_->store);
    Attributes attributes(node, program_->file(), frame.call_attributes);
    Site site = {.b = builder,
                 .attributes = attributes,
                 .opset = frame.scope.body().opset,
                 .host = *this,
                 .type = step.type,
                 .output_count = static_cast<size_t>(node.output_size())};
    site.data.reserve(node.input_size());
    for (const std::string& input : node.input()) {
      std::optional<Datum> datum =
          input.empty() ? Datum() : frame.scope.Find(input, program_->file(), graph_);
      Require(datum.has_value(), "reads {}, which nothing defines", input);
      site.data.push_back(*std::move(datum));
    }
    // A loop may carry an empty optional.
    const bool takes_tensors = step.rule != nullptr && step.rule->lower != nullptr;
    while (takes_tensors && !site.data.empty() && site.data.back().is_nothing())
      site.data.pop_back();
    while (takes_tensors && site.output_count > 1 && node.output(site.output_count - 1).empty() &&
           node.op_type() != "Split")
      --site.output_count;
    Require(site.output_count > 0, "has no output");

    // A node with bodies comes after theirs in the trace, unless it is the one that fails.
    TracedNode traced;
    if (options_->trace != nullptr)
      traced = {name,
                node.op_type(),
                Traced(frame, node.input()),
                {},
                &frame == &main_ ? "" : main_.present().name};
    Data results;
    try {
      results = ResultsOf(frame, site);
    } catch (const Error&) {
      if (options_->trace != nullptr && !std::exchange(has_failed_, true))
        options_->trace->push_back(std::move(traced));
      throw;
    }
    DefineOutputs(frame, results, site.refused_outputs, builder);
    if (options_->trace == nullptr) return;
    traced.outputs = Traced(frame, node.output());
    // An entry with no outputs says that the import failed there.
    if (!traced.outputs.empty()) options_->trace->push_back(std::move(traced));
  }

  void DefineOutputs(Frame& frame, Data& results, const std::vector<size_t>& refused,
                     NodeBuilder& builder) {
    const Body::Step& step = frame.present();
    for (size_t i = 0; const std::string& output : step.proto->output()) {
      Datum* result =
          i < results.size() && std::ranges::count(refused, i) == 0 ? &results[i] : nullptr;
      ++i;
      if (output.empty()) continue;
      if (result == nullptr) {
        frame.scope.Refuse(output,
                           fmt::format("output {} of {} is not supported", i - 1, step.context));
      } else if (const Datum* given = frame.scope.Own(output);
                 given != nullptr && given->tensor && Draws(step)) {
        // The caller gives this draw.
        RequireShape(fmt::format("the given draw {}", output), given->tensor->type(),
                     result->AsTensor().shape());
      } else {
        if (result->tensor) result->tensor = builder.Named(*result->tensor, frame.path + output);
        frame.scope.Define(output, *result);
      }
    }
  }

  template <typename Names>
  std::vector<TracedValue> Traced(Frame& frame, const Names& names) {
    std::vector<TracedValue> traced;
    for (const std::string& name : names) {
      const Datum* own = frame.scope.Own(name);
      const Datum* datum = own != nullptr ? own : frame.scope.Outer(name);
      if (datum == nullptr || !datum->tensor) continue;
      const Tensor* constant = ConstantValue(*datum->tensor);
      traced.push_back({own != nullptr ? frame.path + name : name, datum->tensor->type(),
                        constant != nullptr ? std::optional(*constant) : std::nullopt,
                        datum->dtype});
    }
    return traced;
  }

  const Program* program_;
  const ImportOptions* options_;
  const NamedTensors* fixed_;
  const NamedTensors* given_ = nullptr;
  Graph graph_;
  NarrowTypes narrow_types_;
  Frame main_;
  std::vector<Frame*> frames_;
  int depth_ = 0;
  size_t steps_ = 0;
  size_t trips_ = 0;
  bool has_failed_ = false;
  // By the value's id.
  absl::flat_hash_map<size_t, Tensor> answers_;
  std::optional<Value> seed_;
  std::vector<DrawSite> draws_;
  // Of the nodes in bodies, by their paths.
  ByName<std::string> inner_types_;
  ByName<int64_t> may_round_;
  std::set<std::string> notes_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

void LowerProgram(const Program& program, const ImportOptions& options,
                  const std::vector<TypedInput>& inputs, const NamedTensors& fixed, Model& model) {
  Importer(program, options, fixed).Import(inputs, model);
}

}  // namespace netparity::onnx
