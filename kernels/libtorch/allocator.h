#pragma once

namespace netparity {

// Has LibTorch take its memory as our tensors do; graph/support/aligned.h says why. It affects the
// whole process, and must come before any other use of LibTorch.
void ReplaceLibTorchAllocator();

}  // namespace netparity
