#include "benchmarks/peers/peak.h"

#include <string>

#include "graph/error.h"
#include "kernels/backend.h"
#include "runtime/tuning/stopwatch.h"

namespace netparity::peers {

namespace {

constexpr int kRounds = 200000;
// Enough to hide their latency.
constexpr int kChains = 12;

// In assembly, since a compiler would see that nothing comes of it.
#define NETPARITY_MULTIPLY_ADD(reg)                                                           \
  asm volatile(                                                                               \
      "vzeroall\n"                                                                            \
      "1:\n"                                                                                  \
      ".irp chain, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n"                                    \
      "vfmadd231ps %%" reg "12, %%" reg "13, %%" reg                                          \
      "\\chain\n"                                                                             \
      ".endr\n"                                                                               \
      "dec %0\n"                                                                              \
      "jnz 1b\n"                                                                              \
      "vzeroall"                                                                              \
      : "+r"(rounds)                                                                          \
      :                                                                                       \
      : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
        "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")

void RunAvx512(int rounds) { NETPARITY_MULTIPLY_ADD("zmm"); }
void RunAvx2(int rounds) { NETPARITY_MULTIPLY_ADD("ymm"); }

}  // namespace

double MeasurePeak(int threads, double seconds) {
  const std::string isa = FindBackend("onednn").InstructionSet();
  if (isa == "none" || isa == "sse41" || isa == "avx")
    FailUnsupported("{} has no multiply-add", isa);
  const bool is_wide = isa != "avx2";
  const double milliseconds = TimeTurn(
      [is_wide, threads] {
#pragma omp parallel num_threads(threads) default(none) shared(is_wide)
        is_wide ? RunAvx512(kRounds) : RunAvx2(kRounds);
      },
      seconds * 1000);
  return 2.0 * (is_wide ? 16 : 8) * kChains * kRounds * threads / milliseconds / 1e6;
}

}  // namespace netparity::peers
