#include "kernels/simd/lstm.h"

#include <omp.h>

#include <algorithm>
#include <cstdint>

#include "kernels/memory.h"
#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/lstm.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

// One sample's gates become its new cells and its h.
[[maybe_unused]] void ApplyGates(const float* gates, int64_t units, float* c, float* h) {
  for (int64_t unit = 0; unit < units; unit += kLanes) {
    const float* first = gates + (unit / kPanel * 4 * kPanel) + (unit % kPanel);
    const Vector input = Sigmoid(hn::LoadU(kTag, first));
    const Vector forget = Sigmoid(hn::LoadU(kTag, first + kPanel));
    const Vector candidate = Tanh(hn::LoadU(kTag, first + (2 * kPanel)));
    const Vector output = Sigmoid(hn::LoadU(kTag, first + (3 * kPanel)));
    const Vector cell = hn::MulAdd(forget, hn::LoadU(kTag, c + unit), hn::Mul(input, candidate));
    hn::StoreU(cell, kTag, c + unit);
    hn::StoreU(hn::Mul(output, Tanh(cell)), kTag, h + unit);
  }
}

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {
namespace {

// From [4 * hidden][depth].
Tensor PackGates(const Tensor& weights, int64_t hidden) {
  const int64_t depth = weights.size() / (4 * hidden);
  Tensor packed = AllocateBuffer(weights.type());
  const float* from = weights.values<float>().data();
  float* to = packed.mutable_values<float>().data();
  for (int64_t panel = 0; panel < 4 * hidden / kPanel; ++panel) {
    const int64_t first_row = (panel % 4 * hidden) + (panel / 4 * kPanel);
    for (int64_t i = 0; i < depth * kPanel; ++i)
      *to++ = from[((first_row + (i % kPanel)) * depth) + (i / kPanel)];
  }
  return packed;
}

constexpr int64_t kLeastParallelWork = 16384;
constexpr int64_t kRowsAtOnce = 48;

}  // namespace

LstmLayer::LstmLayer(const LstmProblem& problem, const Tensor& weights, const Tensor& state_weights,
                     const Tensor& bias, VectorWidth width)
    : p_(problem),
      width_(width),
      weights_(PackGates(weights, p_.hidden)),
      state_weights_(PackGates(state_weights, p_.hidden)),
      bias_(PackGates(bias, p_.hidden)),
      threads_(p_.batch * p_.hidden * p_.hidden < kLeastParallelWork
                   ? 1
                   : std::min<int64_t>(omp_get_max_threads(), p_.hidden / kPanel)),
      steps_at_once_(std::min(CeilDiv(kRowsAtOnce, p_.batch), p_.time)) {}

void LstmLayer::Run(const LstmData& data, void* scratch) const {
  const int64_t state = p_.batch * p_.hidden;
  std::copy_n(data.first_c, state, data.last_c);
#pragma omp parallel num_threads(threads_) default(none) shared(data, scratch)
  {
    const auto boundary = [&](int64_t thread) {
      return p_.hidden / kPanel * thread / omp_get_num_threads() * kPanel;
    };
    const int64_t begin = boundary(omp_get_thread_num());
    RunUnits(data, begin, boundary(omp_get_thread_num() + 1),
             static_cast<float*>(scratch) + (steps_at_once_ * p_.batch * 4 * begin));
  }
  std::copy_n(data.y + ((p_.time - 1) * state), state, data.last_h);
}

void LstmLayer::RunUnits(const LstmData& data, int64_t begin, int64_t end, float* gates) const {
  const Multiply multiply = MultiplyFor(width_);
  const auto apply_gates = NETPARITY_FOR_WIDTH(width_, ApplyGates);
  const int64_t columns = 4 * (end - begin);
  const float* weights = weights_.values<float>().data() + (4 * begin * p_.in);
  const float* state_weights = state_weights_.values<float>().data() + (4 * begin * p_.hidden);
  const float* h = data.first_h;
  for (int64_t t = 0; t < p_.time; ++t) {
    if (t % steps_at_once_ == 0) {
      multiply({.x = data.x + (t * p_.batch * p_.in),
                .rows = std::min(steps_at_once_, p_.time - t) * p_.batch,
                .row_stride = p_.in,
                .run_length = p_.in,
                .weights = weights,
                .columns = columns,
                .next_weights = state_weights,
                .result = gates,
                .result_stride = columns,
                .bias = bias_.values<float>().data() + (4 * begin)});
    }
#pragma omp barrier
    float* now = gates + (t % steps_at_once_ * p_.batch * columns);
    multiply({.x = h,
              .rows = p_.batch,
              .row_stride = p_.hidden,
              .run_length = p_.hidden,
              .weights = state_weights,
              .columns = columns,
              .next_weights = weights,
              .result = now,
              .result_stride = columns,
              .addend = now});
    float* y = data.y + (t * p_.batch * p_.hidden);
    for (int64_t sample = 0; sample < p_.batch; ++sample) {
      const int64_t at = (sample * p_.hidden) + begin;
      apply_gates(now + (sample * columns), end - begin, data.last_c + at, y + at);
    }
    h = y;
  }
}

}  // namespace netparity::simd
#endif
