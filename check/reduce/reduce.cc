#include "check/reduce/reduce.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <optional>
#include <regex>
#include <string>
#include <vector>

#include "check/candidates/candidates.h"
#include "check/check.h"
#include "check/reduce/excerpts.h"
#include "check/reduce/minimize.h"
#include "formats/file.h"
#include "formats/npy/collections.h"
#include "formats/onnx/import.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

namespace fs = std::filesystem;

constexpr int kCaseVersion = 1;

CheckOptions OnOwnInputs(const Model& model, const CheckOptions& options) {
  return {.inputs = {.given = model.inputs, .seed = options.inputs.seed},
          .tolerance = options.tolerance};
}

}  // namespace

FileCheck CheckWith(const Compiler& compile, const CheckOptions& options) {
  return [=](const Model& model, const fs::path& /*file*/) {
    return Check(model.graph, compile(model), OnOwnInputs(model, options));
  };
}

FileCheck CheckWith(const ExternalRuntime& runtime, const CheckOptions& options) {
  return [=](const Model& model, const fs::path& file) {
    const Runner run = [&](NamedTensors inputs) {
      inputs.insert(model.fixed_inputs.begin(), model.fixed_inputs.end());
      NamedTensors outputs = runtime.Run(file, InOuterTypes(model.graph.narrow_types(), inputs));
      for (auto& [name, output] : outputs) output = output.ConvertedTo(WideType(output.dtype()));
      return outputs;
    };
    return CheckRunner(model.graph, run, OnOwnInputs(model, options));
  };
}

std::optional<Failure> FailureOf(const std::function<CheckResult()>& check) {
  try {
    const CheckResult result = check();
    if (!result.blame) return std::nullopt;
    // A kernel's name changes with the layouts around it.
    const Blame& blame = *result.blame;
    return Failure{blame.culprit == Culprit::kPass ? "pass " + blame.name
                                                   : std::string(format_as(blame.culprit)),
                   result.reasons, blame.site.nodes, blame.symptom, blame.site.comparison.worst};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInternal) throw;
    const std::string message = error.what();
    // A command's output may be in colour.
    return Failure{message.substr(0, message.find_first_of(":\n")),
                   {std::regex_replace(message, std::regex("\x1b\\[[0-9;]*m"), "")}};
  }
}

std::optional<Reduction> ReduceFile(const fs::path& file, const NamedTensors& inputs,
                                    const FileCheck& check, const fs::path& reduced,
                                    const Progress& progress) {
  const auto failure_of = [&](const fs::path& path, const NamedTensors& given) {
    return FailureOf([&] { return check(onnx::ImportModel(path, {.input_values = given}), path); });
  };
  const std::optional<Failure> whole = failure_of(file, inputs);
  if (!whole) return std::nullopt;

  const onnx::Excerpts excerpts(file, inputs);
  const std::vector<std::string>& names = excerpts.node_names();
  Reduction reduction = {.failure = *whole, .nodes_before = names.size()};
  const TemporaryFolder scratch;
  const auto still_fails = [&](const Subset& nodes) {
    const fs::path trial = scratch.path() / "model.onnx";
    std::optional<Failure> failure;
    try {
      failure = failure_of(trial, excerpts.Save(nodes, trial));
    } catch (const Error&) {
      return false;  // Not every part is a model: it may have no output, for example.
    }
    if (!failure || failure->kind != whole->kind || failure->symptom != whole->symptom)
      return false;
    reduction.failure = *failure;
    progress(fmt::format("down to {} nodes", nodes.size()),
             1 - (std::log(nodes.size()) / std::log(names.size() + 1)));
    return true;
  };

  Subset all;
  Subset blamed;
  for (size_t i = 0; i < names.size(); ++i) {
    all.push_back(i);
    if (std::ranges::count(whole->nodes, names[i]) > 0) blamed.push_back(i);
  }
  const Subset fewest =
      Minimize(!blamed.empty() && still_fails(blamed) ? blamed : all, still_fails);
  for (const size_t index : fewest) reduction.nodes.push_back(names[index]);
  reduction.inputs = excerpts.Save(fewest, reduced);
  for (const size_t index : fewest) reduction.operators.merge(excerpts.OperatorTypes(index));
  return reduction;
}

bool IsCase(const fs::path& folder) {
  std::error_code error;
  return fs::is_regular_file(folder / "README.txt", error) &&
         ReadFile(folder / "README.txt", 100).starts_with("netparity case ");
}

void CompleteCase(const fs::path& folder, const NamedTensors& inputs, const Failure& failure,
                  const std::string& command) {
  const Model model =
      onnx::ImportModel(folder / "model.onnx", {.input_values = inputs, .fixed_seed = 1});
  NamedTensors expected = Evaluate(model.graph, model.inputs, Precision::kFloat64);
  for (const auto& [name, value] : model.graph.outputs())
    expected[name] = expected[name].ConvertedTo(value.dtype());
  fs::create_directory(folder / "inputs");
  WriteNpyFolder(folder / "inputs", InOuterTypes(model.graph.narrow_types(), inputs));
  WriteNpyFolder(folder / "expected", InOuterTypes(model.graph.narrow_types(), expected));
  WriteFile(folder / "README.txt",
            fmt::format(R"(netparity case {}

On the arrays in inputs/, model.onnx should give those in expected/, which LibTorch computed in
float64. What was seen instead:

    {}

To see it again, from where it was reduced:

    {}
)",
                        kCaseVersion, fmt::join(failure.reasons, "\n    "), command));
}

}  // namespace netparity
