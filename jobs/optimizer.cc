#include "jobs/optimizer.h"

#include "formats/onnx/text_forms.h"
#include "jobs/onnx_copy.h"

namespace netparity::jobs {

Request WithOptimizerRun(Request request) {
  if (request.optimizer() == nullptr) return request;
  RequireConsistent(request);
  const ExternalOptimizer optimizer = *request.optimizer();
  const auto folder = std::make_shared<const TemporaryFolder>();
  const std::filesystem::path optimized = folder->path() / "optimized.onnx";
  const std::optional<std::filesystem::path> own = OnnxFileOf(request.model);
  if (own && !onnx::IsTextModel(*own)) {
    // A file that is damaged, or that we could not judge, is not to be put down to the optimiser.
    LoadSource(request.model, std::nullopt, Weights::kReleasable);
    optimizer.Run(*own, optimized);
  } else {
    request.candidate = OwnRewrite();
    const Job job = LoadJob(request, Task::kCheckOnReference);
    const OnnxCopy copy(job);
    optimizer.Run(copy.path(), optimized);
    // An export has fixed its sizes.
    if (!own) request.load.import.dims.insert(job.sizes.begin(), job.sizes.end());
  }
  request.candidate = OtherModel{optimized, optimizer, folder};
  return request;
}

}  // namespace netparity::jobs
