// Puts a bug into the pipeline, under the name kInjectedBug.
#pragma once

#include <string>
#include <string_view>

#include "check/strength/bugs.h"
#include "runtime/plan.h"

namespace netparity {

inline constexpr std::string_view kInjectedBug = "InjectedBug";

// The options, with a first pass that makes the mistake at the node of that name.
CompileOptions WithWrongPass(CompileOptions options, const std::string& node, const Bug& bug);

// The options, with a kernel that makes it for the node of that name in the rewritten graph.
CompileOptions WithWrongKernel(CompileOptions options, const std::string& node, const Bug& bug);

}  // namespace netparity
