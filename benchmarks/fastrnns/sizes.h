#pragma once

#include <cstdint>

namespace netparity::bench {

struct Sizes {
  int64_t steps = 100;
  int64_t layers = 1;
  int64_t input_size = 512;
  int64_t hidden_size = 512;
  int64_t batch = 64;
  // Of sequences of variable length.
  int64_t shortest = 30;
  int64_t longest = 99;
  // The ResNets' batch.
  int64_t images = 32;
};

}  // namespace netparity::bench
