#pragma once

#include "graph/tensor.h"

namespace netparity {

// Copies the value, on up to so many threads, and gives whether all of it is finite. The two may
// overlap, as when a result is fed back.
bool CopyAndScan(const Tensor& value, void* to, int threads);
// The same without the copy.
bool Scan(const Tensor& value, int threads);

}  // namespace netparity
