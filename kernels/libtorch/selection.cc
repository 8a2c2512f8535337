#include <algorithm>

#include "kernels/libtorch/kernels.h"

namespace netparity::libtorch {
namespace {

// ATen has no such operator. Each box that is kept strikes out those behind it.
void StrikeOut(const double* boxes, std::span<bool> kept, double threshold, int64_t most) {
  for (size_t i = 0; i < kept.size(); ++i) {
    kept[i] = kept[i] && most > 0;
    if (!kept[i]) continue;
    --most;
    const double* ours = boxes + (4 * i);
    const double our_area = (ours[2] - ours[0]) * (ours[3] - ours[1]);
    for (size_t j = i + 1; j < kept.size(); ++j) {
      const double* theirs = boxes + (4 * j);
      const double height = std::min(ours[2], theirs[2]) - std::max(ours[0], theirs[0]);
      const double width = std::min(ours[3], theirs[3]) - std::max(ours[1], theirs[1]);
      if (!(height > 0) || !(width > 0)) continue;
      const double both = our_area + ((theirs[2] - theirs[0]) * (theirs[3] - theirs[1]));
      if (static_cast<float>(height * width / (both - (height * width))) > threshold)
        kept[j] = false;
    }
  }
}

}  // namespace

Results Run(const TopK& op, Args args) {
  return {args[0]
              .argsort(/*stable=*/true, op.axis, /*descending=*/!op.ascends)
              .narrow(op.axis, 0, op.count)};
}

Results Run(const Suppress& op, Args args) {
  const at::Tensor boxes = args[0].detach().to(at::kDouble).contiguous();
  const at::Tensor kept = args[1].clone(at::MemoryFormat::Contiguous);
  for (int64_t group = 0; group < kept.size(0); ++group) {
    StrikeOut(boxes[group].const_data_ptr<double>(),
              std::span(kept[group].mutable_data_ptr<bool>(), kept.size(1)), args[2].item<double>(),
              op.most);
  }
  return {kept};
}

}  // namespace netparity::libtorch
