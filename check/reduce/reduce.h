// Shrinks a failing model to a case that fits in a bug report.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "check/candidates/external_runtime.h"
#include "check/result.h"
#include "formats/model.h"
#include "runtime/plan.h"

namespace netparity {

// Checks a model that an ONNX file holds, on the model's own inputs.
using FileCheck = std::function<CheckResult(const Model& model, const std::filesystem::path& file)>;
using Compiler = std::function<std::shared_ptr<const Plan>(const Model& model)>;
FileCheck CheckWith(const Compiler& compile, const CheckOptions& options = {});
FileCheck CheckWith(const ExternalRuntime& runtime, const CheckOptions& options = {});

struct Failure {
  // Equal for two failures of the same kind: "pass FuseConvBN", "the candidate command exited with
  // 1".
  std::string kind;
  std::vector<std::string> reasons;
  std::vector<std::string> nodes;
  Symptom symptom = Symptom::kCrash;
  std::optional<Element> worst;
};

// A mismatch, or a backend's or a command's own failure. None for any other outcome.
std::optional<Failure> FailureOf(const std::function<CheckResult()>& check);

struct Reduction {
  Failure failure;
  // The nodes that are left, by their names in the file.
  std::vector<std::string> nodes;
  size_t nodes_before;
  NamedTensors inputs;
  // The operators of those nodes, each once.
  std::set<std::string> operators;
  // The passes of another optimiser without which it does not fail, if any can be named.
  std::vector<std::string> passes;
};

// Saves, as `reduced`, the fewest nodes of `file` that still fail as the whole does. None, and no
// file, if the whole does not fail. `inputs` has all of the file's inputs.
std::optional<Reduction> ReduceFile(const std::filesystem::path& file, const NamedTensors& inputs,
                                    const FileCheck& check, const std::filesystem::path& reduced,
                                    const Progress& progress);

// Whether CompleteCase has written into the folder.
bool IsCase(const std::filesystem::path& folder);

// Adds inputs/, expected/ and a README.txt to a folder that holds model.onnx. docs/formats.md
// describes it.
void CompleteCase(const std::filesystem::path& folder, const NamedTensors& inputs,
                  const Failure& failure, const std::string& command);

}  // namespace netparity
