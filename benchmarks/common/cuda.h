#pragma once

#include <optional>
#include <string>

namespace netparity::bench {

// Why the device "cuda" cannot be used, if it cannot.
std::optional<std::string> CudaObstacle();

}  // namespace netparity::bench
