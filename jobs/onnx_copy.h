#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/file.h"
#include "jobs/job.h"

namespace netparity::jobs {

// The job's model as an ONNX file, for other runtimes and for reducing. It is the user's own file
// where that holds just this model, since a fault may depend on how the file spells it.
class OnnxCopy {
 public:
  explicit OnnxCopy(const Job& job);

  const std::filesystem::path& path() const { return path_; }
  // The sets of inputs to try, each with every input of the file, which may know it by its
  // ShortName. Starting another runtime is slow, so there are several only where the outputs are
  // too small for one to say much.
  std::vector<NamedTensors> InputSets(const InputOptions& options) const;
  // With the inputs that the file has and the model's graph does not.
  NamedTensors Completed(NamedTensors inputs) const;
  // The model's nodes that these nodes of the file stand for.
  std::vector<std::string> ModelNodes(const std::vector<std::string>& file_nodes) const;

 private:
  const Graph* model_;
  std::optional<TemporaryFolder> exported_;
  // For a model in a text form.
  std::optional<TemporaryFolder> binary_;
  std::filesystem::path path_;
  NamedTensors fixed_inputs_;
};

}  // namespace netparity::jobs
