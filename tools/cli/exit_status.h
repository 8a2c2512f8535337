#pragma once

#include <cstdint>

namespace netparity::cli {

enum ExitStatus : std::uint8_t {
  kDone = 0,
  kMismatch = 1,
  kBadUsage = 2,
  kUnsupportedOrInconclusive = 3,
  kBackendFailed = 4,
};

}  // namespace netparity::cli
