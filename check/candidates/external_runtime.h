// Another runtime, driven through a command and files.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "check/candidates/shell_command.h"
#include "graph/tensor.h"

namespace netparity {

struct ExternalRuntime {
  // For the shell. {model} stands for an ONNX file, {inputs} for a folder of NAME.npy, and
  // {outputs} for an empty folder that it must fill likewise.
  std::string command;
  double timeout_seconds = 60;

  // Throws as RunShell does.
  NamedTensors Run(const std::filesystem::path& model, const NamedTensors& inputs) const;

  // Without one, the command cannot be given another model, such as a part of this one.
  std::optional<std::string_view> MissingPlaceholder() const;
};

}  // namespace netparity
