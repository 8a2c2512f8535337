// One cache of one sequence, with room to grow. A plan that was compiled for a past of `capacity`
// rows reads it where it lies, with the room as padding at either end.
#pragma once

#include <cstddef>
#include <memory>

#include "graph/tensor.h"

namespace netparity {

class CacheRows {
 public:
  // For rows like those of `example` along the axis.
  CacheRows(TensorType example, int64_t axis, int64_t capacity);

  int64_t capacity() const { return type_.shape[axis_]; }

  // From row `first` on.
  void Write(int64_t first, const Tensor& rows);

  // These two borrow the memory, and have `capacity` rows.
  Tensor PaddedInFront(int64_t length) const;
  Tensor PaddedBehind() const { return PaddedInFront(capacity()); }
  Tensor CopyOfFirst(int64_t length) const;

 private:
  std::byte* Row(int64_t head, int64_t row) const;

  TensorType type_;
  int64_t axis_;
  // The axes before the rows' count as heads.
  int64_t heads_;
  size_t row_bytes_;
  // Room for one more head comes first. So a view can start that far before the first head's rows,
  // and what it sees before those of any other is the room of the head before.
  std::shared_ptr<std::byte> memory_;
};

}  // namespace netparity
