#include "formats/field_count.h"

#include <google/protobuf/wire_format_lite.h>

#include <cstdint>
#include <span>

namespace netparity {

// NOLINTNEXTLINE(misc-no-recursion): only as deep as the path is long.
size_t CountFields(google::protobuf::io::CodedInputStream& message, std::span<const int> path,
                   size_t most) {
  using Wire = google::protobuf::internal::WireFormatLite;
  const uint32_t wanted = Wire::MakeTag(path[0], Wire::WIRETYPE_LENGTH_DELIMITED);
  size_t count = 0;
  while (count <= most) {
    const uint32_t tag = message.ReadTag();
    if (tag == wanted && path.size() > 1) {
      const auto outer_limit = message.ReadLengthAndPushLimit();
      count += CountFields(message, path.subspan(1), most - count);
      if (!message.CheckEntireMessageConsumedAndPopLimit(outer_limit)) break;
    } else if (tag != 0 && Wire::SkipField(&message, tag)) {
      count += tag == wanted ? 1 : 0;
    } else {
      break;
    }
  }
  return count;
}

}  // namespace netparity
