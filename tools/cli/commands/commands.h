// Each command returns its exit status, or throws.
#pragma once

#include "tools/cli/exit_status.h"
#include "tools/cli/flags.h"

namespace netparity::cli {

ExitStatus CheckCommand(const Flags& flags);
ExitStatus RunCommand(const Flags& flags);
ExitStatus InspectCommand(const Flags& flags);
ExitStatus ReduceCommand(const Flags& flags);
ExitStatus StrengthCommand(const Flags& flags);
ExitStatus FuzzCommand(const Flags& flags);
ExitStatus MergeCommand(const Flags& flags);
ExitStatus RewriteCommand(const Flags& flags);
ExitStatus BenchCommand(const Flags& flags);
ExitStatus ListCommand(const Flags& flags);

}  // namespace netparity::cli
