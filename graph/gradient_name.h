#pragma once

#include <string>

namespace netparity {

// As Caffe2 names it.
inline std::string GradientName(const std::string& name) { return name + "_grad"; }

}  // namespace netparity
