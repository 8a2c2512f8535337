#pragma once

#include <google/protobuf/io/coded_stream.h>

#include <span>

namespace netparity {

// Counts a repeated field of a protobuf without building the message, which takes far more time and
// memory than its bytes. `path` has the numbers of the fields that lead to it, and its own. It
// stops at any damage, and once the count is over `most`.
size_t CountFields(google::protobuf::io::CodedInputStream& message, std::span<const int> path,
                   size_t most);

}  // namespace netparity
