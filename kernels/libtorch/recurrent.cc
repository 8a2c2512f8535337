#include <ATen/ops/linear.h>
#include <ATen/ops/lstm.h>
#include <ATen/ops/stack.h>

#include "kernels/libtorch/kernels.h"

namespace netparity::libtorch {

Results Run(const Lstm& /*op*/, Args args) {
  const at::Tensor& bias = args[3];
  const auto [y, h, c] =
      at::lstm(args[0], {args[4].unsqueeze(0), args[5].unsqueeze(0)},
               {args[1], args[2], bias, bias.new_zeros(bias.sizes())}, /*has_biases=*/true,
               /*num_layers=*/1, /*dropout=*/0, /*train=*/false, /*bidirectional=*/false,
               /*batch_first=*/false);
  return {y, h.squeeze(0), c.squeeze(0)};
}

// ATen's own GRU always resets after the product.
Results Run(const Gru& op, Args args) {
  const int64_t hidden = args[2].size(1);
  const at::Tensor from_inputs = at::linear(args[0], args[1], args[3].narrow(0, 0, 3 * hidden));
  const std::vector<at::Tensor> weights = args[2].chunk(3);
  at::Tensor h = args[4];
  std::vector<at::Tensor> steps;
  for (const at::Tensor& step : from_inputs.unbind()) {
    const std::vector<at::Tensor> gates = step.chunk(3, 1);
    const at::Tensor update = gates[0].add(at::linear(h, weights[0])).sigmoid();
    const at::Tensor reset = gates[1].add(at::linear(h, weights[1])).sigmoid();
    const at::Tensor from_state =
        op.reset_after ? reset.mul(at::linear(h, weights[2], args[3].narrow(0, 3 * hidden, hidden)))
                       : at::linear(reset.mul(h), weights[2]);
    h = update.mul(h).add(update.neg().add(1).mul(gates[2].add(from_state).tanh()));
    steps.push_back(h);
  }
  return {at::stack(steps), h};
}

}  // namespace netparity::libtorch
