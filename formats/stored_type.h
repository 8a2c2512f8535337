// The element types that files hold. Each is read into the narrowest type of ours that holds its
// values exactly.
#pragma once

#include <bit>
#include <string_view>

#include "graph/tensor.h"

namespace netparity {

enum class StoredType : std::uint8_t {
  kF16,
  kBf16,
  kF32,
  kF64,
  kI8,
  kI16,
  kI32,
  kI64,
  kU8,
  kU16,
  kU32,
  kU64,
  kBool,
};

// Of one element in a file.
size_t ByteSize(StoredType type);
DType DecodedType(StoredType type);

// Throws unless `bytes` has just the size that the shape needs.
Tensor DecodeTensor(StoredType type, const Shape& shape, std::string_view bytes,
                    std::endian order = std::endian::little);

}  // namespace netparity
