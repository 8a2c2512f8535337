#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>

#include "kernels/libtorch/kernels.h"

namespace netparity::libtorch {

Results Run(const Quantize& op, Args args) {
  const auto lowest = static_cast<double>(TraitsOf(op.to).lowest);
  const at::Tensor steps = args[0].to(at::kFloat).div(args[1].to(at::kFloat)).round_();
  const at::Tensor codes = steps.to(at::kDouble)
                               .add_(args[2])
                               .clamp_(lowest, static_cast<double>(TraitsOf(op.to).highest));
  return {codes.nan_to_num_(lowest).to(at::kInt)};
}

Results Run(const DynamicRange& /*op*/, Args args) {
  const at::Tensor x = args[0].to(at::kFloat).flatten();
  const at::Tensor numbers = at::cat({x.masked_fill(x.isnan(), 0), at::zeros({1}, x.options())});
  const at::Tensor least = numbers.min();
  const at::Tensor width = numbers.max().sub(least);
  const at::Tensor scale = width.div(width.new_full({}, 255)).masked_fill(width.eq(0), 1);
  return {scale.to(args[0].scalar_type()),
          least.neg().div(scale).clamp(0, 255).nan_to_num(0).round().to(at::kInt)};
}

}  // namespace netparity::libtorch
