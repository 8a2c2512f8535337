#include "runtime/session/plan_cache.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>

#include "models/load.h"
#include "runtime/session/context_pool.h"

namespace netparity {
namespace {

class PlanCacheTest : public testing::Test {
 protected:
  NamedTensors Batch(int64_t size) const {
    TensorType type = blueprint({}).graph.inputs()[0].type();
    type.shape[0] = size;
    return {{"data", Tensor::Filled(type, 0.5)}};
  }

  Blueprint blueprint = LoadSource("simple_mlp", std::nullopt, Weights::kReleasable).blueprint;
  PlanCache cache = PlanCache(blueprint, {.rewrite = {.backend = "onednn"}}, 2);
  ContextPool pool;
};

TEST_F(PlanCacheTest, TheLeastRecentlyUsedPlanLeavesAndThePoolDoesNotKeepIt) {
  const std::weak_ptr<const Plan> two = cache.PlanFor(Batch(2));
  const std::weak_ptr<const Plan> three = cache.PlanFor(Batch(3));
  pool.Run(three.lock(), Batch(3));
  EXPECT_EQ(cache.PlanFor(Batch(2)), two.lock());
  cache.PlanFor(Batch(4));
  EXPECT_FALSE(two.expired());
  EXPECT_TRUE(three.expired());
  EXPECT_EQ(cache.counts().plans, 2);
  EXPECT_EQ(cache.counts().compilations, 3);
}

TEST_F(PlanCacheTest, AnEvictedPlanStillRuns) {
  const std::shared_ptr<const Plan> plan = cache.PlanFor(Batch(2));
  const NamedTensors before = pool.Run(plan, Batch(2));
  const size_t packings = cache.counts().packings;
  EXPECT_GT(packings, 0);
  for (int64_t size = 3; size < 8; ++size) pool.Run(cache.PlanFor(Batch(size)), Batch(size));
  EXPECT_EQ(pool.Run(plan, Batch(2)), before);
  EXPECT_NE(cache.PlanFor(Batch(2)), plan);
  EXPECT_EQ(cache.counts().packings, packings);
}

}  // namespace
}  // namespace netparity
