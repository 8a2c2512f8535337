#include <omp.h>

#include <functional>
#include <memory>

#include "formats/caffe2/random_fills.h"
#include "graph/testing/matchers.h"
#include "graph/text/text.h"
#include "kernels/libtorch/evaluate_op.h"
#include "runtime/context.h"

namespace netparity::test {

// The call that `#pragma omp parallel` stands for, since tests are not compiled with OpenMP.
extern "C" void GOMP_parallel(void (*work)(void*), void* data, unsigned threads, unsigned flags);

namespace {

// More than OpenMP would grant of itself on a small machine.
constexpr int kThreads = 8;

class ThreadsTest : public testing::Test {
 protected:
  ThreadsTest() {
    SetThreadCount(kThreads);
    expected = Context(Compiled()).Run(inputs);
  }

  // oneDNN's kernels for these two count on every thread.
  static std::shared_ptr<const Plan> Compiled() {
    return Compile(ParseGraph(R"(
        a = Input f32[256,256]
        x = Input f32[8,32,12,12]
        d = Input f32[8,32,10,10]
        product = MatMul(a, a)
        gradient = ConvWeightGradient(x, d) {groups=32, kernel=[3,3]}
        return product, gradient)"),
                   {.rewrite = {.backend = "onednn"}, .allow_fallback = false});
  }

  NamedTensors inputs = {{"a", caffe2::UniformFill({256, 256}, -1, 1, 1)},
                         {"x", caffe2::UniformFill({8, 32, 12, 12}, -1, 1, 2)},
                         {"d", caffe2::UniformFill({8, 32, 10, 10}, -1, 1, 3)}};
  NamedTensors expected;
};

TEST_F(ThreadsTest, APlanKeepsItsThreadsAndLeavesTheCallersSettings) {
  const auto plan = Compiled();
  SetThreadCount(3);
  omp_set_dynamic(1);
  EXPECT_EQ(Context(plan).Run(inputs), expected);
  EXPECT_EQ(ThreadCount(), 3);
  EXPECT_NE(omp_get_dynamic(), 0);
  omp_set_dynamic(0);
}

TEST_F(ThreadsTest, APlanIsMadeForTheThreadsThatAreGranted) {
  const int levels = omp_get_max_active_levels();
  omp_set_max_active_levels(0);
  EXPECT_EQ(Compiled()->threads, 1);
  omp_set_max_active_levels(levels);
  EXPECT_EQ(Compiled()->threads, kThreads);
}

TEST_F(ThreadsTest, APlanIsMadeAndRunWithinTheCallersParallelRegion) {
  const auto plan = Compiled();
  std::function<void()> work = [&] {
    EXPECT_NE(omp_in_parallel(), 0);
    EXPECT_EQ(Context(plan).Run(inputs), expected);
    EXPECT_EQ(Context(Compiled()).Run(inputs), expected);
  };
  GOMP_parallel([](void* data) { (*static_cast<std::function<void()>*>(data))(); }, &work, 2, 0);
}

}  // namespace

}  // namespace netparity::test
