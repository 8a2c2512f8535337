#include "check/candidates/external_runtime.h"

#include "formats/file.h"
#include "formats/npy/collections.h"

namespace netparity {

namespace fs = std::filesystem;

NamedTensors ExternalRuntime::Run(const fs::path& model, const NamedTensors& inputs) const {
  const TemporaryFolder folder;
  const fs::path in = folder.path() / "inputs";
  const fs::path out = folder.path() / "outputs";
  fs::create_directory(in);
  fs::create_directory(out);
  WriteNpyFolder(in, inputs);
  NamedTensors outputs;
  RunShell({.role = "the candidate command",
            .command = command,
            .paths = {{"model", fs::absolute(model)}, {"inputs", in}, {"outputs", out}},
            .timeout_seconds = timeout_seconds},
           [&] {
             try {
               outputs = ReadNpyFolder(out);
             } catch (const Error& error) {
               Fail("wrote a bad file: {}", error.what());
             }
             Require(!outputs.empty(), "wrote no NAME.npy into {{outputs}}");
           });
  return outputs;
}

std::optional<std::string_view> ExternalRuntime::MissingPlaceholder() const {
  for (const std::string_view placeholder : {"{outputs}", "{model}", "{inputs}"}) {
    if (command.find(placeholder) == std::string::npos) return placeholder;
  }
  return std::nullopt;
}

}  // namespace netparity
