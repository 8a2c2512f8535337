#include "runtime/decoding/cache_rows.h"

#include <cstring>
#include <utility>

#include "graph/error.h"
#include "kernels/memory.h"

namespace netparity {

CacheRows::CacheRows(TensorType example, int64_t axis, int64_t capacity)
    : type_(std::move(example)),
      axis_(axis),
      heads_(ElementCount(type_.shape, 0, axis)),
      row_bytes_(ElementCount(type_.shape, axis + 1, type_.rank()) * ByteSize(type_.dtype)),
      memory_(ReserveZeros((heads_ + 1) * capacity * row_bytes_)) {
  type_.shape[axis] = capacity;
}

std::byte* CacheRows::Row(int64_t head, int64_t row) const {
  return memory_.get() + ((((head + 1) * capacity()) + row) * row_bytes_);
}

void CacheRows::Write(int64_t first, const Tensor& rows) {
  TensorType expected = type_;
  const int64_t count = expected.shape[axis_] = rows.shape().at(axis_);
  if (rows.type() != expected || first + count > capacity())
    FailUnsupported("rows of {} do not fit a cache of {}", rows.type(), type_);
  for (int64_t head = 0; head < heads_; ++head)
    std::memcpy(Row(head, first),
                static_cast<const std::byte*>(rows.data()) + (head * count * row_bytes_),
                count * row_bytes_);
}

Tensor CacheRows::PaddedInFront(int64_t length) const {
  return Tensor::Borrowing(type_, Row(-1, length));
}

Tensor CacheRows::CopyOfFirst(int64_t length) const {
  TensorType type = type_;
  type.shape[axis_] = length;
  Tensor copy(type);
  for (int64_t head = 0; head < heads_; ++head)
    std::memcpy(static_cast<std::byte*>(copy.mutable_data()) + (head * length * row_bytes_),
                Row(head, 0), length * row_bytes_);
  return copy;
}

}  // namespace netparity
