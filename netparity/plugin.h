// What a pass or a backend of your own needs. docs/cpp.md lists what is public in these.
#pragma once

// IWYU pragma: begin_exports
#include "graph/builder.h"
#include "graph/error.h"
#include "kernels/backend.h"
#include "rewrite/pass.h"
#include "rewrite/rule.h"
// IWYU pragma: end_exports
