#include "models/candidate.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "formats/caffe2/import.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"
#include "models/models.h"

namespace netparity {
namespace {

using Names = std::vector<std::string>;
// For each of their names, ours.
using Pairs = std::map<std::string, std::string>;

template <typename Range, typename Name>
Names NamesOf(const Range& range, const Name& name) {
  const auto names = std::views::transform(range, name);
  return {names.begin(), names.end()};
}

// Known pairs and names that both have pair up, and the rest pair up in order.
Pairs PairNames(Names theirs, Names ours, const Pairs& known) {
  Pairs pairs;
  for (const std::string& name : theirs) {
    const std::string& other = known.contains(name) ? known.at(name) : name;
    if (std::erase(ours, other) > 0) pairs.emplace(name, other);
  }
  std::erase_if(theirs, [&](const std::string& name) { return pairs.contains(name); });
  for (size_t i = 0; i < theirs.size() && theirs.size() == ours.size(); ++i)
    pairs.emplace(theirs[i], ours[i]);
  return pairs;
}

Pairs PairInputs(const Names& theirs, Names ours, const Graph& model, const Pairs& known) {
  Pairs pairs = PairNames(theirs, ours, known);
  if (pairs.size() == theirs.size()) return pairs;
  // Exporters and optimisers drop inputs that nothing reads.
  for (const Value input : model.inputs()) {
    if (input.use_count() == 0 && !pairs.contains(input.name())) std::erase(ours, input.name());
  }
  return PairNames(theirs, ours, known);
}

Names AllInputs(const Model& model) {
  Names names = NamesOf(model.graph.inputs(), &Value::name);
  for (const auto& [name, value] : model.fixed_inputs) names.push_back(name);
  if (!model.draws.empty()) std::erase(names, kRandomSeed);
  return names;
}

NamedTensors Placeholders(const Model& model) {
  NamedTensors values = model.fixed_inputs;
  for (const Value input : model.graph.inputs())
    values.emplace(input.name(), Tensor::Filled(input.type(), 0));
  return values;
}

void TakeNames(Graph& candidate, const Pairs& inputs, const Graph& model, const Pairs& known) {
  const Pairs outputs = PairNames(NamesOf(candidate.outputs(), &GraphOutput::name),
                                  NamesOf(model.outputs(), &GraphOutput::name), known);
  const auto is_same = [](const auto& pair) { return pair.first == pair.second; };
  if (std::ranges::all_of(inputs, is_same) && std::ranges::all_of(outputs, is_same)) return;
  std::vector<GraphOutput> renamed = candidate.outputs();
  for (GraphOutput& output : renamed) {
    if (outputs.contains(output.name)) output.name = outputs.at(output.name);
  }
  NarrowTypes narrow;
  for (const auto& [name, dtype] : candidate.narrow_types()) {
    if (inputs.contains(name)) narrow.emplace(inputs.at(name), dtype);
    if (outputs.contains(name)) narrow.emplace(outputs.at(name), dtype);
  }
  candidate = Extract(ComputedNodes(candidate), renamed, inputs);
  candidate.SetNarrowTypes(narrow);
}

}  // namespace

CandidateSource::CandidateSource(const std::string& name, const LoadOptions& options)
    : name_(name),
      options_{.import = {.extra_outputs = options.import.extra_outputs},
               .init = InitNetOf(name, options.init)},
      source_(LoadSource(name, options_.init, Weights::kReleasable)) {}

Names CandidateSource::InputNames(const Names& ours) const {
  const auto is_ours = [&](const std::string& name) { return std::ranges::count(ours, name) > 0; };
  if (const std::optional<caffe2::NetPair> nets = Caffe2NetsOf(name_, options_.init)) {
    Names needed = caffe2::NeededBlobs(nets->predict);
    const NamedTensors filled = nets->init ? caffe2::RunFills(*nets->init) : NamedTensors();
    std::erase_if(needed,
                  [&](const std::string& blob) { return filled.contains(blob) && !is_ours(blob); });
    return needed;
  }
  Names names;
  for (const Declaration& input : interface().inputs) {
    if (!input.is_optional || is_ours(input.name) || interface().inputs.size() == ours.size())
      names.push_back(input.name);
  }
  // A sequence is declared as two tensors, and takes as many as the model's has.
  std::erase_if(names, [&](const std::string& name) {
    return name.ends_with("[1]") && !is_ours(name) &&
           is_ours(name.substr(0, name.size() - 3) + "[0]");
  });
  for (const std::string& name : ours) {
    const bool is_item = name.ends_with(']') &&
                         std::ranges::count(names, name.substr(0, name.rfind('[')) + "[0]") > 0;
    if (is_item && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  std::ranges::copy_if(NamesOf(interface().overridable, &Declaration::name),
                       std::back_inserter(names), is_ours);
  return names;
}

std::optional<std::string> CandidateSource::Misfit(const Model& model) const {
  const Names ours = AllInputs(model);
  const Names theirs = InputNames(ours);
  const Pairs inputs = PairInputs(theirs, ours, model.graph, known_);
  const NamedTensors given = Placeholders(model);
  for (const Declaration& input : interface().inputs) {
    if (std::ranges::count(theirs, input.name) == 0) continue;
    if (!inputs.contains(input.name))
      return fmt::format("its input {} is none of the model's: {}", input.name,
                         fmt::join(ours, ", "));
    TensorType type = given.at(inputs.at(input.name)).type();
    type.dtype = OuterType(model.graph, inputs.at(input.name), type.dtype);
    const bool is_copy_in_halves =
        type.dtype == DType::kF32 && (input.dtype == DType::kF16 || input.dtype == DType::kBf16);
    if (input.dtype.value_or(type.dtype) != type.dtype && !is_copy_in_halves)
      return fmt::format("its input {} is {}, and the model's is {}", input.name, *input.dtype,
                         type.dtype);
    if (!input.Admits(type.shape))
      return fmt::format("it declares the input {} as {}, and the model takes {}", input.name,
                         input.ShapeText(), ToString(type.shape));
  }
  return std::nullopt;
}

Model CandidateSource::For(const Model& model, Trace* trace, const Import& import) const {
  const NamedTensors given = Placeholders(model);
  const Names ours = AllInputs(model);
  const Names theirs = InputNames(ours);
  const Pairs inputs = PairInputs(theirs, ours, model.graph, known_);
  ImportOptions options = options_.import;
  options.store = store_.get();
  options.trace = trace;
  options.omits_optionals = theirs.empty();
  options.rival_draws = model.draws;
  if (std::ranges::count(model.graph.inputs(), kRandomSeed, &Value::name) == 0)
    options.fixed_seed = 1;
  for (const std::string& input : theirs) {
    Require(inputs.contains(input), "{}: its input {} is none of the model's: {}", name_, input,
            fmt::join(ours, ", "));
    options.input_values.emplace(input, given.at(inputs.at(input)));
  }
  Model candidate =
      import ? import(source_.blueprint, options, inputs) : source_.blueprint(options);
  for (const auto& [input, value] : candidate.fixed_inputs) {
    if (!model.fixed_inputs.contains(inputs.at(input)))
      FailUnsupported("{}: its shapes depend on the values of {}, and the model's do not", name_,
                      input);
  }
  for (const auto& [input, value] : candidate.inputs) {
    Require(value.dtype() == given.at(inputs.at(input)).dtype(),
            "{}: its input {} is {}, and the model's is {}", name_, input, value.dtype(),
            given.at(inputs.at(input)).dtype());
  }
  TakeNames(candidate.graph, inputs, model.graph, known_);
  return candidate;
}

}  // namespace netparity
