// Seeded random numbers that are the same on every platform, which <random>'s distributions
// are not.
#pragma once

#include <cstdint>

namespace netparity {

// Word `index` of the SplitMix64 stream `seed`. Any word can be had without those before it.
constexpr uint64_t RandomWord(uint64_t seed, uint64_t index) {
  uint64_t word = seed + ((index + 1) * 0x9E3779B97F4A7C15);
  word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9;
  word = (word ^ (word >> 27)) * 0x94D049BB133111EB;
  return word ^ (word >> 31);
}

// In [0, 1).
constexpr double ToUnitInterval(uint64_t word) { return static_cast<double>(word >> 11) * 0x1p-53; }

class Random {
 public:
  // Different streams of one seed are independent.
  explicit Random(uint64_t seed, uint64_t stream = 0) : seed_(RandomWord(seed, stream)) {}

  uint64_t Word() { return RandomWord(seed_, index_++); }
  double Uniform(double low, double high) { return low + (ToUnitInterval(Word()) * (high - low)); }

 private:
  uint64_t seed_;
  uint64_t index_ = 0;
};

}  // namespace netparity
