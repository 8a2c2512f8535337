// One layer of oneDNN's fused LSTM, forward and backward. The oneDNN inside conda-forge's LibTorch
// multiplies with a plain reference loop there, which is no measure of the vendor.
#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace netparity::bench {

// x [steps, batch, in], h and c [batch, hidden], the weights as nn.LSTM has them, and the sum of
// its two biases. Gives y, h and c, through which autograd can go back.
std::vector<at::Tensor> OneDnnLstm(const at::Tensor& x, const at::Tensor& h, const at::Tensor& c,
                                   const at::Tensor& w_ih, const at::Tensor& w_hh,
                                   const at::Tensor& bias);

}  // namespace netparity::bench
