// Generated layers that our own SIMD kernels can run.

#pragma once

#include <cstdint>

#include "equivalence_tests/harness.h"
#include "graph/testing/graph_picker.h"

namespace netparity::test {

// Each has constant weights, and perhaps a bias, a sum and an activation. Sizes lie on both sides
// of the edges of tiles and of blocks.
Example PickDenseConv(bool non_finite);
Example PickWinogradConv(bool non_finite, int64_t kernel);
Example PickDepthwiseConv(bool non_finite);
Example PickProduct(bool non_finite, int64_t rows);
// Its weights fit 16 bits.
Example PickCompactProduct(bool non_finite);

// Skips the test where our own kernels cannot run.
class OwnKernelTest : public BackendTest {
 protected:
  void SetUp() override;
};

// While it lives, there are between one and four threads.
class PickedThreads {
 public:
  PickedThreads();
  ~PickedThreads();
  PickedThreads(const PickedThreads&) = delete;
  PickedThreads& operator=(const PickedThreads&) = delete;

 private:
  int before_;
};

}  // namespace netparity::test
