#include "graph/weight_store.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

namespace netparity {
namespace {

const TensorType kLarge = {DType::kF32, {kLeastReleasableBytes}};

Tensor Doubled(const Tensor& x) { return Tensor::Filled(x.type(), 2 * x.Loaded().At(0)); }
Tensor FirstDoubled(const Tensors& from) { return Doubled(from[0]); }

class WeightStoreTest : public testing::Test {
 protected:
  WeightStore store;
  int reads = 0;
  Tensor weights = Tensor::Releasable(kLarge, [this] {
    ++reads;
    return Tensor::Filled(kLarge, 1);
  });
};

TEST_F(WeightStoreTest, AReleasedTensorIsMadeAgainOnlyIfNobodyHoldsIt) {
  Tensor loaded = weights.Loaded();
  weights.Release();
  EXPECT_EQ(weights.Loaded().data(), loaded.data());
  EXPECT_EQ(reads, 1);
  loaded = Tensor();
  weights.Release();
  EXPECT_EQ(weights.Reshaped({2, kLeastReleasableBytes / 2}).Loaded().At(0), 1);
  EXPECT_EQ(reads, 2);
}

TEST_F(WeightStoreTest, RowsOfADerivedTensorNeedNoOthers) {
  const auto rows = [](const Tensors& /*from*/, int64_t first, int64_t count) {
    Tensor numbers(TensorType{DType::kI64, {count, 3}});
    std::iota(numbers.mutable_values<int64_t>().begin(), numbers.mutable_values<int64_t>().end(),
              3 * first);
    return numbers;
  };
  const Tensor derived =
      store.Derived({DType::kI64, {100'000, 3}}, "numbers", {weights}, FirstDoubled, rows);
  EXPECT_EQ(derived.Reshaped({150'000, 2}).Rows(5, 2).ToInts(), (Ints{10, 11, 12, 13}));
  int64_t next = 0;
  EXPECT_TRUE(derived.ForEachRows([&](int64_t first, const Tensor& part) {
    return std::exchange(next, first + part.shape()[0]) == first && part.ToInts()[0] == 3 * first;
  }));
  EXPECT_EQ(next, 100'000);
  EXPECT_EQ(reads, 0);
}

TEST_F(WeightStoreTest, APointerIntoAReleasableTensorStaysGood) {
  const void* data = weights.data();
  weights.Release();
  EXPECT_EQ(weights.data(), data);
  EXPECT_EQ(reads, 1);
}

TEST_F(WeightStoreTest, PacksOnceForEachFormatWhileTheResultIsHeld) {
  Tensor packed = store.Packed(weights, "a", Doubled);
  weights.Release();
  EXPECT_EQ(store.Packed(weights, "a", Doubled).data(), packed.data());
  EXPECT_EQ(reads, 1);
  EXPECT_NE(store.Packed(weights, "b", Doubled).data(), packed.data());
  EXPECT_NE(store.Packed(weights.Reshaped({1, kLeastReleasableBytes}), "a", Doubled).data(),
            packed.data());
  packed = Tensor();
  store.Packed(weights, "a", Doubled);
  EXPECT_EQ(store.packings(), 4);
}

TEST_F(WeightStoreTest, DerivesOnlyOnDemandAndThenReleasesWhatItReplaces) {
  const Tensor twice = store.Derived(kLarge, "twice", {weights}, FirstDoubled);
  EXPECT_EQ(reads, 0);
  EXPECT_EQ(store.Derived(kLarge, "twice", {weights}, FirstDoubled).Loaded().data(),
            twice.Loaded().data());
  EXPECT_EQ(twice.Loaded().At(0), 2);
  weights.Loaded();
  EXPECT_EQ(reads, 2);
}

TEST_F(WeightStoreTest, SmallTensorsGoByTheirContents) {
  const Tensor packed = store.Packed(Tensor::Of<float>({1}, {3}), "a", Doubled);
  EXPECT_EQ(store.Packed(Tensor::Of<float>({1}, {3}), "a", Doubled).data(), packed.data());
  EXPECT_EQ(store.Packed(Tensor::Of<float>({1}, {4}), "a", Doubled).At(0), 8);
}

TEST_F(WeightStoreTest, ANewTensorAtAnOldAddressIsNotTakenForTheOldOne) {
  Tensor memory = Tensor::Filled(kLarge, 1);
  const auto owner = [&] {
    return Tensor(kLarge, std::shared_ptr<void>(memory.mutable_data(), [](void*) {}));
  };
  const Tensor packed = store.Packed(owner(), "a", Doubled);
  EXPECT_TRUE(store.IsFinite(owner()));
  memory.mutable_values<float>()[0] = INFINITY;
  EXPECT_EQ(store.Packed(owner(), "a", Doubled).At(0), INFINITY);
  EXPECT_FALSE(store.IsFinite(owner()));
}

TEST_F(WeightStoreTest, ALongChainNeedsNoDeepRecursion) {
  const TensorType type = {DType::kBool, {kLeastReleasableBytes}};
  Tensor last = Tensor::Filled(type, 1);
  for (int link = 0; link < 50000; ++link)
    last = store.Derived(type, "same", {last}, [](const Tensors& from) { return from[0]; });
  EXPECT_EQ(last.At(0), 1);
}

}  // namespace

}  // namespace netparity
