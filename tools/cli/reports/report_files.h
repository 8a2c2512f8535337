// Keeps the reports that the flags ask for true to this run, however it ends.
#pragma once

#include <span>
#include <string>

#include "tools/cli/flags.h"
#include "tools/cli/reports/reports.h"

namespace netparity::cli {

// Makes each report say that there is no result yet, so that an older one cannot pass for this one
// if the process is killed. Throws if one cannot be written, but does the others first.
void BeginReports(const Flags& flags);

// Writes as many as it can, and throws nothing.
void WriteErrorReports(const Flags& flags, const std::string& message);

// Only what the flags ask for is made.
SizeReport ReportOn(const Flags& flags, const CheckedJob& check, double seconds);
void WriteCheckReports(const Flags& flags, std::span<const SizeReport> sizes);

}  // namespace netparity::cli
