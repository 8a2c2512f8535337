// A file against the program that it was exported from.
#pragma once

#include <memory>

#include "check/exports/original.h"

namespace netparity {

search::Contest ExportContest(const Graph& file, const std::shared_ptr<const Original>& original,
                              const CheckOptions& options);

}  // namespace netparity
