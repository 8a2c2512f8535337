// Steps that the oneDNN backend runs as one call.

#include <algorithm>
#include <cmath>
#include <string>

#include "check/check.h"
#include "check/questions/joins.h"
#include "equivalence_tests/layers.h"
#include "runtime/context.h"

namespace netparity::test {
namespace {

using JoinTest = OwnKernelTest;

Value Image(GraphPicker& p, int64_t batch, int64_t channels, int64_t height, int64_t width) {
  return p.b().Transposed(p.Input({batch, height, width, channels}), {0, 3, 1, 2});
}

Value Convolved(GraphPicker& p, Value x, int64_t out, int64_t kernel, const Conv& op = {}) {
  const int64_t depth = x.shape()[1] / op.groups;
  const double limit = std::sqrt(3.0 / static_cast<double>(depth * kernel * kernel));
  return p.b().Emit(op, {x, p.Constant({out, depth, kernel, kernel}, -limit, limit)});
}

// The result must be the reference's, and to the bit that of the steps one by one.
std::string ExpectKept(const Example& example) {
  const auto plan = ExpectEquivalent(example, FullyOptimized());
  Context context(plan);
  const std::optional<Blame> blame = CompareJoins(context, example.inputs);
  Expect(!blame, blame ? format_as(*blame) : "");
  std::string names;
  for (const Join& join : plan->schedule.joins) names += join.whole.kernel.name + " ";
  Note("joins: " + names);
  return names;
}

bool Has(const std::string& names, const char* kernel) {
  return names.find(kernel) != std::string::npos;
}

// Expand, depthwise or pool, and project.
Example PickBottleneck(bool shows_inner) {
  GraphPicker p;
  const Value x = Image(p, Pick(1, 2), 16, Pick(130, 150), Pick(24, 31));
  const Value wide = p.b().Apply(UnaryKind::kSilu, Convolved(p, x, 48, 1));
  const int64_t kernel = PickOf<int64_t>({3, 5});
  const Window window = {.strides = {Pick(1, 3), Pick(1, 2)},
                         .pads_begin = PickInts(2, 0, 2),
                         .pads_end = PickInts(2, 0, 2)};
  const Value mixed = PickBool()
                          ? Convolved(p, wide, 48, kernel, {.window = window, .groups = 48})
                          : p.b().Emit(Pool{PoolKind::kMax, {kernel, kernel}, window}, {wide});
  Value y = Convolved(p, mixed, 16, 1);
  if (PickBool()) y = p.b().Add(y, Image(p, y.shape()[0], 16, y.shape()[2], y.shape()[3]));
  return p.Finish(shows_inner ? Values{y, wide, mixed} : Values{y});
}

TEST_F(JoinTest, ALargeChainRunsInBands) {
  ForAll(16, [] {
    const PickedThreads threads;
    Expect(!ExpectKept(PickBottleneck(false)).empty(), "nothing was joined");
  });
}

TEST_F(JoinTest, AValueThatIsReadElsewhereIsWrittenWhole) {
  ForAll(3, [] { Expect(ExpectKept(PickBottleneck(true)).empty(), "an output was joined away"); });
}

TEST_F(JoinTest, WinogradReadsThroughPaddingAndConcatenation) {
  ForAll(24, [] {
    const PickedThreads threads;
    GraphPicker p;
    const int64_t batch = Pick(1, 2);
    const int64_t side = Pick(20, 30);
    const bool has_whole_vectors = Pick(0, 3) > 0;
    Value x = p.b().Emit(Concat{1}, {Image(p, batch, has_whole_vectors ? 32 : 20, side, side),
                                     Image(p, batch, has_whole_vectors ? 32 : 44, side, side)});
    for (const int64_t axis : {2, 3}) {
      Ints mirrored = Iota(side);
      mirrored.insert(mirrored.begin(), 1);
      mirrored.push_back(side - 2);
      if (PickBool())
        x = p.b().Emit(Gather{axis}, {x, p.b().Literal(Tensor::Of({side + 2}, mirrored))});
    }
    const std::string joins = ExpectKept(p.Finish({Convolved(p, x, 64, 3)}));
    Expect((Has(joins, "concat") && Has(joins, "winograd")) == has_whole_vectors,
           "only whole vectors can be read in place");
  });
}

TEST_F(JoinTest, ChannelsAreShuffledAndSplitInOnePass) {
  ForAll(24, [] {
    const PickedThreads threads;
    GraphPicker p;
    Builder& b = p.b();
    const int64_t batch = Pick(1, 2);
    const int64_t half = PickOf<int64_t>({16, 17, 58, 116});
    const Value both =
        b.Emit(Concat{1}, {Image(p, batch, half, 3, 5), Image(p, batch, half, 3, 5)});
    const Value shuffled = b.Reshaped(
        b.Transposed(b.Reshaped(both, {batch, 2, half, 3, 5}), {0, 2, 1, 3, 4}), both.shape());
    const Example example = p.Finish({Convolved(p, b.Sliced(shuffled, 1, 0, half), 16, 1),
                                      Convolved(p, b.Sliced(shuffled, 1, half, half), 16, 1)});
    Expect(!ExpectKept(example).empty(), "nothing was joined");
  });
}

Example PickActivatedNorm(bool non_finite, bool shows_inner) {
  GraphPicker p(non_finite);
  const int64_t channels = PickOf<int64_t>({16, 24, 64});
  const Value normed = p.b().Emit(GroupNorm{PickOf<int64_t>({1, 4, channels})},
                                  {Image(p, Pick(1, 2), channels, 9, Pick(2, 30)),
                                   p.Constant({channels}), p.Constant({channels})});
  using enum UnaryKind;
  const Value y = p.b().Emit(Unary{PickOf({kRelu, kLeakyRelu, kSilu, kGelu}), 0.1F}, {normed});
  return p.Finish(shows_inner ? Values{y, normed} : Values{y});
}

TEST_F(JoinTest, ANormActivatesItsResult) {
  ForAll(24, [] {
    const bool shows_inner = PickBool();
    Expect(Has(ExpectKept(PickActivatedNorm(false, shows_inner)), "activation") != shows_inner,
           "it must be joined just if nothing else reads the norm");
  });
}

TEST_F(JoinTest, StepsRunApartOnNonFiniteData) {
  ForAll(24, [] { ExpectKept(PickActivatedNorm(true, false)); });
}

TEST_F(JoinTest, AJoinThatIsOffByOnePlaceIsBlamed) {
  ForAll(1, [] {
    const Example example = PickActivatedNorm(false, false);
    const auto plan = std::const_pointer_cast<Plan>(Compile(example.graph, FullyOptimized()));
    Kernel& kernel = plan->schedule.joins.at(0).whole.kernel;
    kernel.bind = [right = kernel.bind](const Buffers& buffers) -> BoundKernel {
      return [run = right(buffers), first = static_cast<float*>(buffers.outputs[0])](Data data) {
        run(data);
        *first = std::nextafter(*first, INFINITY);
      };
    };
    const std::optional<Blame> blame = Check(example.graph, plan).blame;
    Expect(blame && blame->name == kernel.name && blame->site.nodes.size() == 2,
           "it was not blamed");
  });
}

}  // namespace
}  // namespace netparity::test
