#include "benchmarks/peers/bandwidth.h"

#include <algorithm>
#include <cstdint>

#include "graph/error.h"
#include "kernels/memory.h"
#include "runtime/tuning/stopwatch.h"

namespace netparity::peers {
namespace {

constexpr int64_t kWords = 64 << 20;
// One stream alone does not keep a core's requests to memory busy.
constexpr int64_t kStreams = 4;
constexpr int64_t kPiece = 1 << 18;

int64_t Sum(const int64_t* piece) {
  int64_t sum = 0;
  for (int64_t i = 0; i < kPiece; ++i) {
    for (int64_t stream = 0; stream < kStreams; ++stream)
      sum += piece[(stream * kWords / kStreams) + i];
  }
  return sum;
}

}  // namespace

double MeasureBandwidth(int threads, double seconds) {
  static const Tensor kMemory = [] {
    Tensor memory = AllocateBuffer({DType::kI64, {kWords}});
    std::ranges::fill(memory.mutable_values<int64_t>(), 1);
    return memory;
  }();
  const int64_t* words = kMemory.values<int64_t>().data();
  const auto read = [words, threads] {
    int64_t sum = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic) default(none) shared(words) \
    reduction(+ : sum)
    for (int64_t first = 0; first < kWords / kStreams; first += kPiece) sum += Sum(words + first);
    // If nothing came of it, the compiler would read nothing.
    if (sum != kWords) FailInternal("{} of {} words were read", sum, kWords);
  };
  return static_cast<double>(kMemory.byte_size()) / TimeTurn(read, seconds * 1000) / 1e6;
}

}  // namespace netparity::peers
