#pragma once

#include <string>
#include <string_view>

#include "kernels/backend.h"

namespace netparity::onednn {

// As Backend's methods of these names.
std::string InstructionSet();
Support LimitInstructionSet(std::string_view name);

}  // namespace netparity::onednn
