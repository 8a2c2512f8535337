#pragma once

#include <string>
#include <string_view>

#include "kernels/backend.h"
#include "kernels/simd/vector_width.h"

namespace netparity::onednn {

// As Backend's methods of these names.
std::string InstructionSet();
Support LimitInstructionSet(std::string_view name);

// Whether the processor has it and no limit forbids it. Our own kernels follow oneDNN in this.
bool HasInstructionSet(std::string_view name);

// For our own kernels.
simd::VectorWidth SimdWidth();
// "winograd:avx512"
std::string SimdKernelName(std::string_view kernel);

}  // namespace netparity::onednn
