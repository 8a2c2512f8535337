#pragma once

#include <optional>

#include "check/strength/strength.h"
#include "jobs/judge.h"

namespace netparity::jobs {

struct InjectedJob {
  CheckedJob clean;
  // None if the model fails without any bug, since the check would then seem to catch them all.
  std::optional<Strength> strength;
};

// `full` is as in StrengthOptions.
InjectedJob InjectBugs(const Request& request, bool full);

}  // namespace netparity::jobs
