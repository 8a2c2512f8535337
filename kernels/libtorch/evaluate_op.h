// The reference, one operator at a time. LibTorch's own use of oneDNN and NNPACK is switched off,
// so that it cannot share a fault with the backend under test.
#pragma once

#include <string>

#include "graph/op.h"

namespace netparity {

enum class Precision : std::uint8_t {
  kDeclared,  // Each value has the type that the graph gives it.
  kFloat64,   // Every floating-point value is a float64.
};

// The type that a value of type `dtype` has at that precision.
inline DType Widened(DType dtype, Precision precision) {
  return precision == Precision::kFloat64 && IsFloat(dtype) ? DType::kF64 : dtype;
}

// The results may share memory with the inputs.
Tensors EvaluateOp(const Op& op, const Tensors& inputs, Precision precision = Precision::kDeclared);

// While it lives, LibTorch uses oneDNN as it does by default. This is the baseline for benchmarks,
// and no reference. It affects all threads.
class ScopedEagerOneDnn {
 public:
  ScopedEagerOneDnn();
  ~ScopedEagerOneDnn();
  ScopedEagerOneDnn(const ScopedEagerOneDnn&) = delete;
  ScopedEagerOneDnn& operator=(const ScopedEagerOneDnn&) = delete;
};

// All backends share one OpenMP pool. The first call of either on a thread sets that thread's
// OpenMP count to LibTorch's, which starts as one for each core.
int ThreadCount();
void SetThreadCount(int count);

std::string LibTorchVersion();
std::string LibTorchInstructionSet();

// ATen's own, which loses digits on a long axis as those of other runtimes do.
Tensor SoftmaxWithRunningSum(const Softmax& op, const Tensor& x);

}  // namespace netparity
