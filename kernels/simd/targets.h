// Highway compiles a file that includes this, before its own headers, once for each of these
// targets.
#pragma once

#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE2 | HWY_EMU128 | HWY_SCALAR))

// The thing of that name, as it was compiled for the width.
#define NETPARITY_FOR_WIDTH(width, name)          \
  ((width) == VectorWidth::kAvx512 ? N_AVX3::name \
   : (width) == VectorWidth::kAvx2 ? N_AVX2::name \
                                   : N_SSE2::name)
