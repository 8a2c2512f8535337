#include "kernels/onednn/algorithms.h"

namespace netparity::onednn {

using dnnl::algorithm;

std::optional<Eltwise> ToEltwise(const Unary& op) {
  switch (op.kind) {
    case UnaryKind::kRelu:
      return Eltwise{algorithm::eltwise_relu};
    case UnaryKind::kLeakyRelu:
      return Eltwise{algorithm::eltwise_relu, op.alpha};
    case UnaryKind::kClip:
      return Eltwise{algorithm::eltwise_clip, op.alpha, op.beta};
    case UnaryKind::kSigmoid:
      return Eltwise{algorithm::eltwise_logistic};
    case UnaryKind::kTanh:
      return Eltwise{algorithm::eltwise_tanh};
    case UnaryKind::kElu:
      return Eltwise{algorithm::eltwise_elu, op.alpha};
    case UnaryKind::kGelu:
      return Eltwise{algorithm::eltwise_gelu_erf};
    case UnaryKind::kGeluTanh:
      return Eltwise{algorithm::eltwise_gelu_tanh};
    case UnaryKind::kHardSigmoid:
      return Eltwise{algorithm::eltwise_hardsigmoid, op.alpha, op.beta};
    case UnaryKind::kHardSwish:
      return Eltwise{algorithm::eltwise_hardswish, 1.0F / 6, 0.5F};
    case UnaryKind::kSilu:
      return Eltwise{algorithm::eltwise_swish, 1};

    case UnaryKind::kAbs:
      return Eltwise{algorithm::eltwise_abs};
    case UnaryKind::kNeg:
      return Eltwise{algorithm::eltwise_linear, -1, -0.0F};
    case UnaryKind::kSqrt:
      return Eltwise{algorithm::eltwise_sqrt};
    case UnaryKind::kExp:
      return Eltwise{algorithm::eltwise_exp};
    // oneDNN's logarithm gives -88 for every denormal, and its softplus of -60 is off by 1e-5.
    default:
      return std::nullopt;
  }
}

std::optional<algorithm> ToAlgorithm(const Binary& op) {
  switch (op.kind) {
    case BinaryKind::kAdd:
      return algorithm::binary_add;
    case BinaryKind::kSub:
      return algorithm::binary_sub;
    case BinaryKind::kMul:
      return algorithm::binary_mul;
    case BinaryKind::kDiv:
      return algorithm::binary_div;
    default:  // oneDNN's maximum and minimum lose NaN.
      return std::nullopt;
  }
}

}  // namespace netparity::onednn
