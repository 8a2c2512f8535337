// Another optimiser, driven through a command from file to file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace netparity {

struct ExternalOptimizer {
  // For the shell. {model} stands for an ONNX file, and {optimized} for the one that it must write.
  std::string command;
  double timeout_seconds = 60;
  // The passes that it is asked to leave out.
  std::vector<std::string> skipped_passes;

  // Throws as RunShell does. If `passes` is given, it gets those that the command says it can leave
  // out, even if the command then fails.
  void Run(const std::filesystem::path& model, const std::filesystem::path& optimized,
           std::vector<std::string>* passes = nullptr) const;
};

}  // namespace netparity
