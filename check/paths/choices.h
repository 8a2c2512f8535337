// Checks the kernels of the choices that were pinned, each alone and on the reference's operands.
#pragma once

#include "check/paths/path.h"
#include "check/result.h"
#include "runtime/plan.h"

namespace netparity {

std::optional<Blame> FindWrongChoice(const Path& path, const CompileOptions& options);

}  // namespace netparity
