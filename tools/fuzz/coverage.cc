// GCC reports each basic block through a call that libFuzzer no longer takes. The linker sends it
// here, where it becomes one of the counters that libFuzzer does read.

#include <cstdint>

namespace {

constexpr uint64_t kCounterBits = 16;
// NOLINTNEXTLINE(modernize-avoid-c-arrays): no call may be made from the hook.
[[gnu::section("__libfuzzer_extra_counters"), gnu::used]] uint8_t counters[1 << kCounterBits];

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage): the compiler chose the
// names.
extern "C" {

[[gnu::no_sanitize("address", "undefined")]] void __wrap___sanitizer_cov_trace_pc() {
  const auto place = reinterpret_cast<uintptr_t>(__builtin_return_address(0)) -
                     reinterpret_cast<uintptr_t>(counters);
  ++counters[(place * 0x9E3779B97F4A7C15) >> (64 - kCounterBits)];
}

// libFuzzer learns nothing from comparisons of floats.
void __sanitizer_cov_trace_cmpf(float /*a*/, float /*b*/) {}
void __sanitizer_cov_trace_cmpd(double /*a*/, double /*b*/) {}
}
// NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage)
