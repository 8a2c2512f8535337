#include "runtime/copy_input.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <numeric>

namespace netparity::test {

namespace {

Tensor Counting(int64_t size) {
  Tensor tensor(TensorType{DType::kF32, {size}});
  std::iota(tensor.mutable_values<float>().begin(), tensor.mutable_values<float>().end(), 0.0F);
  return tensor;
}

TEST(CopyAndScanTest, CopiesAllAndFindsAnInfinityInAnyPart) {
  for (const int64_t size : {1, 65535, 65536, 200001}) {
    for (const int64_t spoilt : {int64_t{-1}, int64_t{0}, size / 2, size - 1}) {
      Tensor value = Counting(size);
      if (spoilt >= 0) value.mutable_values<float>()[spoilt] = INFINITY;
      Tensor copy = Tensor::Filled(value.type(), -1);
      EXPECT_EQ(CopyAndScan(value, copy.mutable_data(), 3), spoilt < 0) << size << " " << spoilt;
      EXPECT_TRUE(copy == value) << size;
    }
  }
}

TEST(CopyAndScanTest, TakesAValueThatOverlapsItsPlace) {
  constexpr int64_t kSize = 200000;
  Tensor memory = Counting(kSize + 16);
  float* start = memory.mutable_values<float>().data();
  const TensorType type = {DType::kF32, {kSize}};
  EXPECT_TRUE(CopyAndScan(Tensor::Borrowing(type, start), start + 16, 3));
  EXPECT_TRUE(Tensor::Borrowing(type, start + 16) == Counting(kSize));
}

}  // namespace

}  // namespace netparity::test
