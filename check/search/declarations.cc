#include "check/search/declarations.h"

#include <algorithm>

#include "graph/error.h"

namespace netparity::search {

namespace {

// What comparing the values does not show: a narrow type, or a sequence that is too long.
std::vector<Finding> WrongKindsOfOutput(const Graph& model, const Graph& candidate) {
  std::vector<Finding> findings;
  for (const auto& [name, value] : candidate.outputs()) {
    const auto object = [&](std::optional<Value> ours, std::string detail) {
      findings.push_back(
          {Blame{.culprit = Culprit::kCandidate,
                 .site = {ours ? ours->producer().sources() : std::vector<std::string>(),
                          name,
                          {INFINITY}},
                 .detail = std::move(detail),
                 .symptom = Symptom::kDeclaration}});
    };
    const std::optional<Value> expected = model.FindOutput(name);
    const DType dtype = OuterType(candidate, name, value.dtype());
    if (expected && expected->dtype() == value.dtype() &&
        OuterType(model, name, value.dtype()) != dtype)
      object(expected, fmt::format("the output {} is {}, expected {}", name, dtype,
                                   OuterType(model, name, value.dtype())));
    if (!expected && name.ends_with(']') &&
        candidate.FindOutput(name.substr(0, name.rfind('[')) + "[0]"))
      object(model.FindOutput(name.substr(0, name.rfind('[')) + "[0]"),
             fmt::format("only the candidate's sequence has {}", name));
  }
  return findings;
}

}  // namespace

std::vector<Finding> WrongOutputDeclarations(const Interface& ours, const Graph& model,
                                             const Interface& theirs, const Graph& candidate) {
  std::vector<Finding> findings = WrongKindsOfOutput(model, candidate);
  // Declarations and outputs no longer line up where some are sequences or empty optionals.
  const auto is_item = [](const GraphOutput& output) { return output.name.ends_with("[0]"); };
  if (candidate.outputs().size() < theirs.outputs.size() ||
      std::ranges::any_of(candidate.outputs(), is_item))
    return findings;
  for (size_t i = 0; i < theirs.outputs.size(); ++i) {
    // It has the model's name by now.
    const auto& [name, value] = candidate.outputs()[i];
    const std::optional<Value> expected = model.FindOutput(name);
    const auto declared = std::ranges::find(ours.outputs, name, &Declaration::name);
    if (!expected || expected->shape() != value.shape() ||
        theirs.outputs[i].Admits(value.shape()) ||
        (declared != ours.outputs.end() && !declared->Admits(value.shape())))
      continue;
    findings.push_back(
        {Blame{.culprit = Culprit::kCandidate,
               .site = {.value = name, .comparison = {INFINITY}},
               .detail = fmt::format("the candidate declares the output {} as {}, but it is {}",
                                     name, theirs.outputs[i].ShapeText(), ToString(value.shape())),
               .symptom = Symptom::kDeclaration}});
  }
  return findings;
}

std::vector<Finding> LostOverrides(const std::vector<Declaration>& overridable, const Trace& model,
                                   const Interface& theirs) {
  constexpr size_t kMostReaders = 6;
  std::vector<Finding> findings;
  for (const Declaration& input : overridable) {
    const auto has_it = [&](const std::vector<Declaration>& inputs) {
      return std::ranges::count(inputs, input.name, &Declaration::name) > 0;
    };
    std::vector<std::string> readers;
    for (const TracedNode& node : model) {
      if (std::ranges::count(node.inputs, input.name, &TracedValue::name) > 0 &&
          readers.size() < kMostReaders)
        readers.push_back(node.name);
    }
    if (readers.empty() || has_it(theirs.overridable) || has_it(theirs.inputs)) continue;
    findings.push_back(
        {.blame = {.culprit = Culprit::kCandidate,
                   .site = {readers, input.name, {INFINITY}},
                   .detail = fmt::format(
                       "the model lets a caller override {}, and the candidate does not",
                       input.name),
                   .symptom = Symptom::kDeclaration},
         .condition = input.name + " is given another value than its default",
         .ordinary_inputs_agree = true,
         .rule_out = {"--assume", input.name + ":no-override"}});
  }
  return findings;
}

bool IsRefusal(const Interface& interface, const Trace& trace) {
  const auto is_misdeclared = [&](const TracedValue& value) {
    const auto output = std::ranges::find(interface.outputs, value.name, &Declaration::name);
    return output != interface.outputs.end() &&
           output->dtype.value_or(value.element_type) != value.element_type;
  };
  return std::ranges::any_of(trace, [&](const TracedNode& node) {
    return node.outputs.empty() || std::ranges::any_of(node.outputs, is_misdeclared);
  });
}

}  // namespace netparity::search
