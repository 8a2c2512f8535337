#include "graph/graph.h"

#include <utility>

#include "graph/analysis/cost.h"
#include "graph/analysis/verifier.h"
#include "graph/builder.h"
#include "graph/testing/matchers.h"
#include "graph/text/text.h"

namespace netparity::test {
namespace {

Graph Diamond() {
  return ParseGraph(R"(
    x = Input f32[2]
    w = Constant f32[2] {1, 2}
    a = Binary(x, w) {kind=mul}
    b = Binary(a, a) {kind=add}
    y = Unary(b) {kind=relu}
    return y, inner = a
  )");
}

TEST(GraphTest, CountsReadersAndOutputsAsUses) {
  const Graph graph = Diamond();
  EXPECT_EQ(graph.FindValue("a")->use_count(), 3);
  EXPECT_EQ(graph.FindValue("b")->use_count(), 1);
}

TEST(GraphTest, EditingACloneLeavesTheOriginal) {
  const Graph graph = Diamond();
  const std::string before = PrintGraph(graph);
  Graph clone = graph.Clone();
  EXPECT_EQ(PrintGraph(clone), before);
  clone.ReplaceUses(*clone.FindValue("a"), *clone.FindValue("x"));
  clone.RemoveUnusedNodes();
  Verify(clone);
  EXPECT_EQ(clone.nodes().size(), 3);
  EXPECT_EQ(clone.outputs()[1].value.name(), "x");
  EXPECT_EQ(PrintGraph(graph), before);
}

TEST(GraphTest, ConstnessFollowsEdits) {
  Graph graph = Diamond();
  graph.ReplaceUses(*graph.FindValue("x"), *graph.FindValue("w"));
  EXPECT_TRUE(graph.FindValue("y")->is_constant());
}

TEST(GraphTest, RepeatedNamesGetSuffixes) {
  Graph graph;
  Builder b(graph, {.names = {"t"}});
  const Value taken = graph.AddInput("t#2", {DType::kF32, {1}});
  EXPECT_EQ(b.Add(taken, taken).name(), "t");
  EXPECT_EQ(b.Add(taken, taken).name(), "t#3");
}

TEST(GraphTest, LongChainsNeedNoRecursion) {
  Graph graph;
  Value x = graph.AddInput("x", {DType::kF32, {1}});
  for (int i = 0; i < 100000; ++i) x = graph.Add(Unary{}, {x}).output();
  Graph clone = graph.Clone();
  clone.RemoveUnusedNodes();
  EXPECT_EQ(clone.nodes().size(), 1);
}

TEST(GraphTest, CountsTwoFlopsForEachMultiplyAdd) {
  EXPECT_EQ(FlopCount(ParseGraph("x = Input f32[2,6,5,5] w = Input f32[4,3,3,3] "
                                 "y = Conv(x, w) {groups=2} z = Identity(y) return z")),
            2 * (2 * 4 * 3 * 3) * (3 * 3 * 3));
}

TEST(BuilderTest, InverseTransposesCancel) {
  Graph graph;
  Builder b(graph);
  const Value x = graph.AddInput("x", {DType::kF32, {2, 3, 4}});
  EXPECT_EQ(b.Transposed(b.Transposed(x, {1, 2, 0}), {2, 0, 1}), x);
  EXPECT_EQ(b.Transposed(b.Transposed(x, {1, 2, 0}), {0, 2, 1}).shape(), Shape({3, 2, 4}));
}

TEST(VerifierTest, RejectsAUseBeforeItsDefinition) {
  Graph graph = Diamond();
  graph.SetInput(graph.FindValue("a")->producer(), 0, *graph.FindValue("y"));
  EXPECT_THAT([&] { Verify(graph); }, FailsWith("node a (Binary:mul): input 0 is not defined"));
}

TEST(VerifierTest, RejectsCrossingBackendsWithoutACopy) {
  Graph graph = Diamond();
  graph.SetBackend(graph.FindValue("y")->producer(), "onednn");
  EXPECT_THAT([&] { Verify(graph); }, FailsWith("reads b from libtorch without a Copy"));
  EXPECT_THAT([] { ParseGraph("x = Input f32[1] y = Copy(x) on onednn return y"); },
              FailsWith("the output y is left on onednn"));
}

TEST(VerifierTest, RejectsAGraphWithoutOutputs) {
  EXPECT_THAT([] { Verify(Graph()); }, FailsWith("no outputs"));
}

TEST(TypeRuleTest, ErrorsGiveTheOperatorTheRuleAndTheShapes) {
  const auto parse = [](const std::string& node) {
    return [node] {
      ParseGraph("x = Input f32[1,3,4,4] w = Input f32[2,2,3,3] y = " + node + " return y");
    };
  };
  EXPECT_THAT(parse("Conv(x, w)"), FailsWith("Conv: input f32[1,3,4,4] has 3 channels"));
  EXPECT_THAT(parse("Conv(w, w) {strides=[0,1]}"), FailsWith("strides [0,1] must lie between"));
  EXPECT_THAT(parse("Conv(w, w) {dilations=[2,2]}"), FailsWith("larger than the padded input"));
  EXPECT_THAT(parse("Conv(w, w, w) {post_ops=[Binary]}"), FailsWith("a post-op would turn"));
  EXPECT_THAT(parse("Pool(x) {kernel=[2,2], pads_end=[2,0]}"), FailsWith("wholly outside"));
  EXPECT_THAT(parse("Binary(x, w)"), FailsWith("do not broadcast"));
  EXPECT_THAT(parse("Softmax(x) {axis=4}"), FailsWith("no axis 4"));
  EXPECT_THAT(parse("Reshape(x) {shape=[5]}"), FailsWith("cannot reshape"));
  EXPECT_THAT(parse("Reshape(x) {shape=[4294967296,4294967296]}"), FailsWith("too large"));
  EXPECT_THAT(parse("Transpose(x) {order=[0,0,1,2]}"), FailsWith("does not permute"));
  EXPECT_THAT(parse("Concat(x, w) {axis=1}"), FailsWith("cannot join"));
  EXPECT_THAT(parse("Slice(x) {starts=[0,0,0,1], steps=[1,1,1,2], shape=[1,1,1,3]}"),
              FailsWith("leaves axis 3"));
}

bool EveryWindowMeetsTheInput(const Pool& pool, int64_t size) {
  const Window& window = pool.window;
  const int64_t last_tap = pool.kernel[0] - 1;
  for (int64_t i = 0; window.Position(0, i, last_tap) < size + window.pads_end[0]; ++i) {
    bool meets = false;
    for (int64_t tap = 0; tap <= last_tap; ++tap)
      meets |= 0 <= window.Position(0, i, tap) && window.Position(0, i, tap) < size;
    if (!meets) return false;
  }
  return true;
}

// The rule looks at only a few windows, since there may be billions.
TEST(TypeRuleTest, APoolIsRefusedJustIfSomeWindowMissesTheInput) {
  constexpr int64_t kSide = 7;
  for (int64_t index = 0; index < kSide * kSide * kSide * kSide * 12; ++index) {
    int64_t rest = index;
    const auto next = [&](int64_t count) { return std::exchange(rest, rest / count) % count; };
    const int64_t size = 1 + next(4);
    const Pool pool = {PoolKind::kMax,
                       {1 + next(3)},
                       {{1 + next(kSide)}, {1 + next(kSide)}, {next(kSide)}, {next(kSide)}}};
    bool misses = false;
    try {
      pool.Infer(Types{{DType::kF32, {1, 1, size}}});
    } catch (const Error& error) {
      misses = std::string_view(error.what()).find("wholly outside") != std::string_view::npos;
    }
    ASSERT_NE(misses, EveryWindowMeetsTheInput(pool, size)) << PrintOp(pool) << " of " << size;
  }
}

}  // namespace
}  // namespace netparity::test
