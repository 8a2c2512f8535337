// Another runtime, driven through a command and files.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "graph/error.h"
#include "graph/tensor.h"

namespace netparity {

class CommandTimeout : public Error {
 public:
  explicit CommandTimeout(std::string message) : Error(ErrorKind::kInternal, std::move(message)) {}
};

struct ExternalRuntime {
  // For the shell. {model} stands for an ONNX file, {inputs} for a folder of NAME.npy, and
  // {outputs} for an empty folder that it must fill likewise.
  std::string command;
  double timeout_seconds = 60;

  // If it fails, hangs or writes nothing, throws an internal error. The first line says which, and
  // the others are the end of what it printed.
  NamedTensors Run(const std::filesystem::path& model, const NamedTensors& inputs) const;

  // Without one, the command cannot be given another model, such as a part of this one.
  std::optional<std::string_view> MissingPlaceholder() const;
};

// One word for a shell, with no control character in it.
std::string ShellQuoted(std::string_view word);

}  // namespace netparity
