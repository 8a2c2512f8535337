// Protobuf would copy all of a model's weights into strings, to be copied again into tensors. So
// they are left in the file, and only the rest is parsed.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "formats/open_file.h"

namespace netparity::onnx {

struct Extent {
  size_t offset;
  size_t size;
};

struct Skeleton {
  // A ModelProto whose initializers have no raw_data.
  std::string bytes;
  // For each initializer, where that lies in the file.
  std::vector<std::optional<Extent>> raw_data;
};

// None if the file is damaged or cut short. Throws if it has too many nodes.
std::optional<Skeleton> ReadSkeleton(const OpenFile& file);

}  // namespace netparity::onnx
