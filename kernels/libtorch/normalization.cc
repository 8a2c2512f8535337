#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/native_batch_norm.h>

#include "kernels/libtorch/kernels.h"

namespace netparity::libtorch {
namespace {

// Rounded once. What a long sum loses would be divided by the deviation, which may be tiny.
at::Tensor MeanOfLastAxis(const at::Tensor& x) {
  return x.mean(-1, /*keepdim=*/true, at::kDouble).to(x.scalar_type());
}

}  // namespace

Results Run(const BatchNorm& op, Args args) {
  return {std::get<0>(at::native_batch_norm(args[0], args[1], args[2], args[3], args[4],
                                            /*training=*/false, /*momentum=*/0, op.epsilon))};
}

Results Run(const BatchNormTraining& op, Args args) {
  const at::Tensor by_channel = args[0].transpose(0, 1).flatten(1);
  const at::Tensor mean = MeanOfLastAxis(by_channel).squeeze(1);
  const at::Tensor variance = by_channel.sub(mean.unsqueeze(1)).square().mean(1);
  // Spelled out, because autograd cannot follow statistics into ATen's own.
  const at::Tensor factor = args[1].div(variance.add(op.epsilon).sqrt());
  return {args[0].movedim(1, -1).sub(mean).mul(factor).add(args[2]).movedim(-1, 1), mean, variance};
}

// ATen's own group norm folds the mean into its shift, which loses digits on offset data.
Results Run(const GroupNorm& op, Args args) {
  const at::Tensor groups = args[0].reshape({args[0].size(0), op.groups, -1});
  const at::Tensor centred = groups.sub(MeanOfLastAxis(groups));
  const at::Tensor deviation = centred.square().mean(2, /*keepdim=*/true).add(op.epsilon).sqrt();
  const at::Tensor normal = centred.div(deviation).reshape(args[0].sizes());
  return {normal.movedim(1, -1).mul(args[1]).add(args[2]).movedim(-1, 1)};
}

Results Run(const LayerNorm& op, Args args) {
  return {at::layer_norm(args[0], args[1].sizes(), args[1], args[2], op.epsilon)};
}

Results Run(const Lrn& op, Args args) {
  const at::Tensor squares = args[0].square().movedim(1, -1);
  const at::Tensor padded = at::constant_pad_nd(squares, {(op.size - 1) / 2, op.size / 2});
  const at::Tensor means = padded.unfold(-1, op.size, 1).mean(-1).movedim(-1, 1);
  return {args[0].mul(means.mul(op.alpha).add(op.bias).pow(-op.beta))};
}

// ATen's softmax keeps one running sum, which loses digits on a long axis. Its `sum` does not, and
// puts that right.
Results Run(const Softmax& op, Args args) {
  const at::Tensor y = op.log ? args[0].log_softmax(op.axis) : args[0].softmax(op.axis);
  const at::Tensor total = (op.log ? y.exp() : y).sum(op.axis, /*keepdim=*/true);
  return {op.log ? y.sub(total.log()) : y.div(total)};
}

}  // namespace netparity::libtorch
