#include <limits>
#include <ranges>

#include "kernels/libtorch/kernels.h"

namespace netparity::libtorch {
namespace {

at::Scalar ExtremeOfNothing(at::ScalarType type, bool lowest) {
  if (type == at::kBool) return !lowest;
  if (type == at::kInt) return lowest ? INT32_MIN : INT32_MAX;
  if (type == at::kLong) return lowest ? INT64_MIN : INT64_MAX;
  return (lowest ? -1 : 1) * std::numeric_limits<double>::infinity();
}

}  // namespace

Results Run(const Reduce& op, Args args) {
  const at::Tensor& x = args[0];
  if (op.kind == ReduceKind::kSum || op.kind == ReduceKind::kMean) {
    // ATen sums in pairs only along one axis, and adds up the others one by one.
    at::Tensor y = x;
    for (const int64_t axis : std::views::reverse(op.axes)) {
      y = op.kind == ReduceKind::kSum ? y.sum(axis, /*keepdim=*/true, x.scalar_type())
                                      : y.mean(axis, /*keepdim=*/true);
    }
    return {y};
  }
  if (op.kind == ReduceKind::kProduct) {
    at::Tensor y = x;
    for (const int64_t axis : op.axes) y = y.prod(axis, /*keepdim=*/true, x.scalar_type());
    return {y};
  }
  const bool is_max = op.kind == ReduceKind::kMax;
  if (x.numel() == 0) {
    return {x.new_full(x.sum(op.axes, /*keepdim=*/true).sizes(),
                       ExtremeOfNothing(x.scalar_type(), is_max))};
  }
  return {is_max ? x.amax(op.axes, /*keepdim=*/true) : x.amin(op.axes, /*keepdim=*/true)};
}

Results Run(const ArgMax& op, Args args) { return {args[0].argmax(op.axis, /*keepdim=*/true)}; }

Results Run(const CumSum& op, Args args) {
  const at::Tensor& x = args[0];
  return {op.multiplies ? x.cumprod(op.axis, x.scalar_type()) : x.cumsum(op.axis, x.scalar_type())};
}

}  // namespace netparity::libtorch
