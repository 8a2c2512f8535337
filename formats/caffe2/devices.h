// Where a net says that its operators run, and what it gives back.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/caffe2/wire.pb.h"
#include "graph/error.h"

namespace netparity::caffe2 {

inline constexpr int32_t kMklDevice = 2;
// The number that Caffe2 gave the same backend from 2018 on.
inline constexpr int32_t kIdeepDevice = 5;
inline constexpr std::string_view kNnpackEngine = "NNPACK";

inline const wire::DeviceOption& DeviceOf(const wire::OperatorDef& op, const wire::NetDef& net) {
  return op.has_device_option() ? op.device_option() : net.device_option();
}

inline bool IsOnMkl(const wire::OperatorDef& op, const wire::NetDef& net) {
  const int32_t type = DeviceOf(op, net).device_type();
  return type == kMklDevice || type == kIdeepDevice;
}

inline bool CopiesToMkl(const wire::OperatorDef& op) {
  return op.type() == "CopyCPUToMKL" || op.type() == "CopyCPUToIDEEP";
}
inline bool CopiesFromMkl(const wire::OperatorDef& op) {
  return op.type() == "CopyMKLToCPU" || op.type() == "CopyIDEEPToCPU";
}

// Those that it declares, or else its last operator's first.
inline std::vector<std::string> OutputsOf(const wire::NetDef& net) {
  if (!net.external_output().empty())
    return {net.external_output().begin(), net.external_output().end()};
  Require(!net.op().empty() && !net.op().rbegin()->output().empty(), "the net computes nothing");
  return {net.op().rbegin()->output(0)};
}

}  // namespace netparity::caffe2
