#include "kernels/onednn/scalar_math.h"

#include <algorithm>
#include <cmath>

#include "graph/error.h"
#include "kernels/onednn/strided_loop.h"

namespace netparity::onednn {

using dnnl::algorithm;

Eltwise ToEltwise(const Unary& op) {
  switch (op.kind) {
    case UnaryKind::kRelu:
      return {algorithm::eltwise_relu};
    case UnaryKind::kLeakyRelu:
      return {algorithm::eltwise_relu, op.alpha};
    case UnaryKind::kClip:
      return {algorithm::eltwise_clip, op.alpha, op.beta};
    case UnaryKind::kSigmoid:
      return {algorithm::eltwise_logistic};
    case UnaryKind::kTanh:
      return {algorithm::eltwise_tanh};
    case UnaryKind::kSqrt:
      return {algorithm::eltwise_sqrt};
  }
  FailInternal("unknown unary operator");
}

algorithm ToAlgorithm(const Binary& op) {
  switch (op.kind) {
    case BinaryKind::kAdd:
      return algorithm::binary_add;
    case BinaryKind::kSub:
      return algorithm::binary_sub;
    case BinaryKind::kMul:
      return algorithm::binary_mul;
    case BinaryKind::kDiv:
      return algorithm::binary_div;
  }
  FailInternal("unknown binary operator");
}

float Apply(const Unary& op, float x) {
  switch (op.kind) {
    case UnaryKind::kRelu:
      return x < 0 ? 0 : x;
    case UnaryKind::kLeakyRelu:
      return x < 0 ? op.alpha * x : x;
    case UnaryKind::kClip:
      return std::clamp(x, op.alpha, op.beta);
    case UnaryKind::kSigmoid:
      return 1 / (1 + std::exp(-x));
    case UnaryKind::kTanh:
      return std::tanh(x);
    case UnaryKind::kSqrt:
      return std::sqrt(x);
  }
  return NAN;
}

float Apply(const Binary& op, float a, float b) {
  switch (op.kind) {
    case BinaryKind::kAdd:
      return a + b;
    case BinaryKind::kSub:
      return a - b;
    case BinaryKind::kMul:
      return a * b;
    case BinaryKind::kDiv:
      return a / b;
  }
  return NAN;
}

bool KeepsFinite(const Unary& op) { return op.IsActivation(); }

bool KeepsFinite(const Binary& op) { return op.kind != BinaryKind::kDiv; }

void ApplyToAll(const Unary& op, const float* in, float* out, int64_t count) {
  ParallelFor(count, 4, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) out[i] = Apply(op, in[i]);
  });
}

}  // namespace netparity::onednn
