#pragma once

#include <string>
#include <string_view>

#include "kernels/backend.h"

namespace netparity::onednn {

// As Backend's methods of these names.
std::string InstructionSet();
Support LimitInstructionSet(std::string_view name);

// Whether the processor has it and no limit forbids it. Our own kernels follow oneDNN in this.
bool HasInstructionSet(std::string_view name);

}  // namespace netparity::onednn
