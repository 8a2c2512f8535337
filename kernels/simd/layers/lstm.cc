#include "kernels/simd/layers/lstm.h"

#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "kernels/memory.h"
#include "kernels/simd/layers/shares.h"
#include "kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/layers/lstm.cc"
#include <hwy/foreach_target.h>
// These must come after it.
#include "kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netparity::simd::HWY_NAMESPACE {
namespace {

// The gates of some units become their new cells and their h. With finite data a denormal gate is
// taken for zero.
template <bool kFinite>
void ApplyGates(const LstmProblem& p, const float* gates, int64_t units, float* c, float* h) {
  for (int64_t sample = 0; sample < p.batch;
       ++sample, gates += 4 * units, c += p.hidden, h += p.hidden) {
    for (int64_t unit = 0; unit < units; unit += kLanes) {
      const float* first = gates + (unit / kPanel * 4 * kPanel) + (unit % kPanel);
      const Vector input = Sigmoid<kFinite>(hn::LoadU(kTag, first));
      const Vector forget = Sigmoid<kFinite>(hn::LoadU(kTag, first + kPanel));
      const Vector candidate = Tanh(hn::LoadU(kTag, first + (2 * kPanel)));
      const Vector output = Sigmoid<kFinite>(hn::LoadU(kTag, first + (3 * kPanel)));
      const Vector cell = hn::MulAdd(forget, hn::LoadU(kTag, c + unit), hn::Mul(input, candidate));
      hn::StoreU(cell, kTag, c + unit);
      hn::StoreU(hn::Mul(output, Tanh(cell)), kTag, h + unit);
    }
  }
}

[[maybe_unused]] auto FindGates(bool finite) {
  return finite ? ApplyGates<true> : ApplyGates<false>;
}

}  // namespace
}  // namespace netparity::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netparity::simd {
namespace {

constexpr int64_t kLeastParallelWork = 16384;
constexpr int64_t kRowsAtOnce = 48;

// As many for each thread: small enough to hand to another, and large enough to be worth a call.
int64_t BlockCount(const LstmProblem& p, int threads) {
  constexpr int64_t kLeastWeights = 65536;
  const int64_t for_each =
      std::min(4 * p.hidden * p.hidden / kLeastWeights, p.hidden / kPanel) / threads;
  return std::max<int64_t>(for_each, 1) * threads;
}

}  // namespace

Tensor LstmLayer::Pack(const Tensor& weights) {
  const int64_t hidden = weights.shape()[0] / 4;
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

LstmLayer::LstmLayer(const LstmProblem& problem, Tensor weights, Tensor state_weights, Tensor bias,
                     VectorWidth width)
    : p_(problem),
      width_(width),
      weights_(std::move(weights)),
      state_weights_(std::move(state_weights)),
      bias_(std::move(bias)),
      threads_(p_.batch * p_.hidden * p_.hidden < kLeastParallelWork
                   ? 1
                   : std::min<int64_t>(omp_get_max_threads(), p_.hidden / kPanel)),
      blocks_(BlockCount(p_, threads_)),
      steps_at_once_(std::min(CeilDiv(kRowsAtOnce, p_.batch), p_.time)) {}

size_t LstmLayer::scratch_bytes() const {
  return (2 * sizeof(TakenCount) * threads_) +
         (steps_at_once_ * p_.batch * 4 * blocks_ * MostUnits() * sizeof(float));
}

void LstmLayer::Run(const LstmData& data, void* scratch) const {
  const int64_t state = p_.batch * p_.hidden;
  std::copy_n(data.first_c, state, data.last_c);
  // Two sets take turns, so that one can be cleared while the other is in use.
  const std::span counts(static_cast<TakenCount*>(scratch), 2 * static_cast<size_t>(threads_));
  std::ranges::uninitialized_value_construct(counts);
  auto* gates = reinterpret_cast<float*>(counts.data() + counts.size());
#pragma omp parallel num_threads(threads_) default(none) shared(data, counts, gates)
  for (int64_t t = 0; t < p_.time; ++t) {
    const int64_t size = blocks_ / threads_;
    TakeShares(
        counts.subspan(t % 2 * threads_, threads_), [&](size_t /*owner*/) { return size; },
        [&](size_t owner, int64_t item) {
          const int64_t first = static_cast<int64_t>(owner) * size;
          RunBlock(data, t, first + item, first + ((item + 1) % size), gates);
        });
    for (int owner = omp_get_thread_num(); owner < threads_; owner += omp_get_num_threads())
      counts[((t + 1) % 2 * threads_) + owner].count = 0;
#pragma omp barrier
  }
  std::copy_n(data.y + ((p_.time - 1) * state), state, data.last_h);
}

void LstmLayer::RunBlock(const LstmData& data, int64_t t, int64_t block, int64_t next,
                         float* all_gates) const {
  const Multiply multiply = MultiplyFor(width_);
  const int64_t begin = FirstUnit(block);
  const int64_t units = FirstUnit(block + 1) - begin;
  const int64_t columns = 4 * units;
  const auto weights = [&](int64_t of) {
    return weights_.values<float>().data() + (4 * FirstUnit(of) * p_.in);
  };
  const auto state_weights = [&](int64_t of) {
    return state_weights_.values<float>().data() + (4 * FirstUnit(of) * p_.hidden);
  };
  // Gates that outlast the step stay with their block. The rest reuse memory that is in the cache.
  const int64_t place = steps_at_once_ > 1 ? begin : omp_get_thread_num() * MostUnits();
  float* gates = all_gates + (steps_at_once_ * p_.batch * 4 * place);
  if (t % steps_at_once_ == 0) {
    multiply({.x = data.x + (t * p_.batch * p_.in),
              .rows = std::min(steps_at_once_, p_.time - t) * p_.batch,
              .row_stride = p_.in,
              .run_length = p_.in,
              .weights = weights(block),
              .columns = columns,
              .next_weights = state_weights(block),
              .result = gates,
              .result_stride = columns,
              .bias = bias_.values<float>().data() + (4 * begin)});
  }
  float* now = gates + (t % steps_at_once_ * p_.batch * columns);
  float* y = data.y + (t * p_.batch * p_.hidden);
  multiply({.x = t == 0 ? data.first_h : y - (p_.batch * p_.hidden),
            .rows = p_.batch,
            .row_stride = p_.hidden,
            .run_length = p_.hidden,
            .weights = state_weights(block),
            .columns = columns,
            .next_weights = (next > block ? t : t + 1) % steps_at_once_ == 0 ? weights(next)
                                                                             : state_weights(next),
            .result = now,
            .result_stride = columns,
            .addend = now});
  NETPARITY_FOR_WIDTH(width_, FindGates)(data.finite)(p_, now, units, data.last_c + begin,
                                                      y + begin);
}

}  // namespace netparity::simd
#endif
