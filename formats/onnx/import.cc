#include "formats/onnx/import.h"

#include <unordered_set>

#include "formats/decoders/decoder.h"
#include "formats/onnx/lowering/importer.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

std::vector<std::string> UninitializedInputs(const wire::GraphProto& graph) {
  std::unordered_set<std::string_view> initialized;
  for (const wire::TensorProto& tensor : graph.initializer()) initialized.insert(tensor.name());
  std::vector<std::string> names;
  for (const wire::ValueInfoProto& input : graph.input()) {
    if (!initialized.contains(input.name())) names.push_back(input.name());
  }
  return names;
}

// The file's own, and then the draws that the caller gives.
std::vector<TypedInput> AllInputs(const Program& program, ImportOptions& options,
                                  std::vector<std::string>& notes) {
  const wire::GraphProto& graph = program.file().graph();
  const std::vector<std::string> names = UninitializedInputs(graph);
  NameGivenValues(names, options.input_values, notes);

  std::vector<TypedInput> inputs = ResolveInputs(graph, options, notes);
  for (const std::string& name : names) options.input_values.erase(ItemName(name, std::nullopt));
  for (const Body::Step& step : program.main().steps) {
    if (!Draws(step) || step.proto->output().empty()) continue;
    const auto given = options.input_values.find(step.proto->output(0));
    if (given != options.input_values.end()) inputs.push_back({given->first, given->second.type()});
  }
  return inputs;
}

Model Import(const Program& program, ImportOptions options) {
  Model model = {.operator_types = program.operator_types()};
  const std::vector<TypedInput> inputs = AllInputs(program, options, model.notes);
  NarrowTypes narrow;
  for (const TypedInput& input : inputs) {
    model.graph.AddInput(input.name, {WideType(input.type.dtype), input.type.shape});
    if (IsNarrow(input.type.dtype)) narrow.emplace(input.name, input.type.dtype);
  }
  model.graph.SetNarrowTypes(narrow);
  // Whether anything is drawn shows only later.
  const std::string seed(kRandomSeed);
  if (options.input_values.contains(seed) && !model.graph.FindValue(seed))
    model.graph.AddInput(seed, {DType::kI64, {}});
  AcceptInputs(options, model);

  NamedTensors fixed;
  while (true) {
    try {
      LowerProgram(program, options, inputs, fixed, model);
      break;
    } catch (const NeedsValues& needs) {
      for (const std::string& name : needs.inputs) {
        Require(model.inputs.contains(name),
                "a shape depends on the values of the input {}; give them with --inputs", name);
        fixed.insert(model.inputs.extract(name));
      }
    }
  }
  if (std::ranges::count(model.graph.inputs(), seed, &Value::name) == 0) model.inputs.erase(seed);
  model.fixed_inputs = fixed;
  model.is_specialized = HasOpenSizes(program.file().graph());
  model.NoteFixedInputs();
  return model;
}

}  // namespace

ModelSource ReadSource(const std::filesystem::path& path, Weights weights) {
  const auto program =
      WithContext(path.string(), [&] { return std::make_shared<const Program>(path, weights); });
  Interface interface = InterfaceOf(program->file().graph(), program->file().ir_version());
  // A language model is packed into half of its file's size or less, and so never holds all of
  // that.
  if (!RecognizeDecoder(interface)) program->file().ReadAhead();
  return {[program, name = path.string()](const ImportOptions& options) {
            return WithContext(name, [&] { return Import(*program, options); });
          },
          std::move(interface)};
}

Model ImportModel(const std::filesystem::path& path, const ImportOptions& options) {
  return ReadSource(path, Weights::kHeld).blueprint(options);
}

std::vector<std::string> InputNames(const std::filesystem::path& path) {
  return WithContext(path.string(), [&] { return UninitializedInputs(ModelFile(path).graph()); });
}

std::vector<std::string_view> OperatorTypes() { return AllOperatorTypes(); }

}  // namespace netparity::onnx
