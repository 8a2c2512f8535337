// What all HTML reports share.
#pragma once

#include <string>
#include <string_view>

#include "tools/cli/reports/summary.h"

namespace netparity::cli {

std::string FieldTable(const Fields& fields);

// It needs no other file, and runs no script. `body` is HTML.
std::string Page(const std::string& model, std::string_view outcome, const std::string& body);

}  // namespace netparity::cli
