#include "kernels/onednn/scalar_math.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/onednn/strided_loop.h"

namespace netparity::onednn {
namespace {

float GeluTanh(float x) {
  const float scale = std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  return 0.5F * x * (1 + std::tanh(scale * (x + (0.044715F * x * x * x))));
}

float FlooredMod(float a, float b) {
  const float rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

}  // namespace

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
    case UnaryKind::kSoftplus:
      return Eltwise{algorithm::eltwise_soft_relu, 1};
    case UnaryKind::kAbs:
      return Eltwise{algorithm::eltwise_abs};
    case UnaryKind::kNeg:
      return Eltwise{algorithm::eltwise_linear, -1, -0.0F};
    case UnaryKind::kSqrt:
      return Eltwise{algorithm::eltwise_sqrt};
    case UnaryKind::kExp:
      return Eltwise{algorithm::eltwise_exp};
    default:  // oneDNN's logarithm gives -88 for every denormal.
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
    case UnaryKind::kElu:
      return x < 0 ? op.alpha * std::expm1(x) : x;
    case UnaryKind::kGelu:
      return 0.5F * x * std::erfc(-x / std::numbers::sqrt2_v<float>);
    case UnaryKind::kGeluTanh:
      return GeluTanh(x);
    case UnaryKind::kHardSigmoid:
      return std::clamp((op.alpha * x) + op.beta, 0.0F, 1.0F);
    case UnaryKind::kHardSwish:
      return x * std::clamp(x + 3, 0.0F, 6.0F) / 6;
    case UnaryKind::kSilu:
      return x * (1 / (1 + std::exp(-x)));
    case UnaryKind::kSoftplus:
      return std::max(x, 0.0F) + std::log1p(std::exp(-std::abs(x)));
    case UnaryKind::kAbs:
      return std::abs(x);
    case UnaryKind::kNeg:
      return -x;
    case UnaryKind::kSqrt:
      return std::sqrt(x);
    case UnaryKind::kExp:
      return std::exp(x);
    case UnaryKind::kLog:
      return std::log(x);
    case UnaryKind::kErf:
      return std::erf(x);
    case UnaryKind::kFloor:
      return std::floor(x);
    case UnaryKind::kCeil:
      return std::ceil(x);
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
    case BinaryKind::kPow:
      return std::pow(a, b);
    case BinaryKind::kMax:
      return std::isnan(b) ? b : std::max(a, b);
    case BinaryKind::kMin:
      return std::isnan(b) ? b : std::min(a, b);
    case BinaryKind::kMod:
      return FlooredMod(a, b);
    case BinaryKind::kGate:
      return b <= 0 ? 0 : a;
    case BinaryKind::kFmod:
      return std::fmod(a, b);
  }
  return NAN;
}

bool KeepsFinite(const Unary& op) {
  return op.kind != UnaryKind::kSqrt && op.kind != UnaryKind::kExp && op.kind != UnaryKind::kLog;
}

bool KeepsFinite(const Binary& op) {
  using enum BinaryKind;
  return op.kind != kDiv && op.kind != kPow && op.kind != kMod && op.kind != kFmod;
}

void ApplyToAll(const Unary& op, const float* in, float* out, int64_t count) {
  ParallelFor(count, 4, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) out[i] = Apply(op, in[i]);
  });
}

}  // namespace netparity::onednn
