#include <algorithm>

#include "formats/caffe2/import.h"
#include "graph/analysis/extract.h"
#include "graph/spell_out.h"
#include "graph/testing/matchers.h"
#include "graph/text/text.h"
#include "kernels/backend.h"
#include "kernels/libtorch/evaluate.h"
#include "rewrite/pipeline.h"

namespace netparity::test {
namespace {

Rewritten Place(const Graph& graph) {
  return Rewrite(graph, {.backend = "onednn", .passes = {{"RewriteForMKLDNN"}}});
}

class ElementwiseBackend final : public Backend {
 public:
  std::string_view name() const override { return "elementwise"; }
  std::string Description() const override { return "only for placing"; }
  Support Supports(const Node& node) const override {
    return IsOneOf<Binary, Unary>(node.op()) && !IsFused(node.op())
               ? Support::Yes()
               : Support::No("it is not elementwise");
  }
  Kernel Prepare(const Node& /*node*/, std::span<const Operand> /*operands*/) const override {
    return {};
  }
};

[[maybe_unused]] const bool kRegistered = RegisterBackend(std::make_unique<ElementwiseBackend>());

Rewritten PlaceElementwise(const Graph& graph) {
  return Rewrite(graph, {.backend = "elementwise"});
}

TEST(RewriteForMkldnnTest, TakesACompositeApartOnlyIfTheBackendTakesAllOfItsParts) {
  const Graph graph = ParseGraph(R"(
    x = Input f32[2,3]
    a = Unary(x) {kind=silu}
    y = Softmax(a) {axis=1}
    return y)");
  const Graph placed = PlaceElementwise(graph).graph;
  std::vector<std::string> nodes;
  for (const Node* node : ComputedNodes(placed)) {
    if (!node->Is<Copy>()) nodes.push_back(OpSummary(node->op()) + " " + node->backend());
  }
  EXPECT_THAT(nodes, testing::ElementsAre("Unary:sigmoid elementwise", "Binary:mul elementwise",
                                          "Softmax libtorch"));
  const NamedTensors inputs = {{"x", Tensor::Of<float>({2, 3}, {-2, -1, 0, 1, 2, 3})}};
  EXPECT_EQ(Evaluate(placed, inputs), Evaluate(graph, inputs));
}

TEST(RewriteForMkldnnTest, CopiesAtEachBoundaryAndLeavesTheRestOnTheReference) {
  const Rewritten placed = PlaceElementwise(ParseGraph(R"(
    x = Input f32[1,4]
    w = Constant f32[4] {1, 2, 3, 4}
    a = Binary(x, w)
    n = Lrn(a) {size=2}
    y = Binary(n, a)
    return y)"));
  EXPECT_EQ(PrintGraph(placed.graph), R"(netparity graph 1
x = Input f32[1,4]
w = Constant f32[4] {1, 2, 3, 4}
x__MKL__ = Copy(x) on elementwise from x
a = Binary(x__MKL__, w) {kind=add} on elementwise
a__CPU__ = Copy(a) from a
n = Lrn(a__CPU__) {size=2, alpha=0, beta=0, bias=1}
n__MKL__ = Copy(n) on elementwise from n
y = Binary(n__MKL__, a) {kind=add} on elementwise
y__CPU__ = Copy(y) from y
return y = y__CPU__
)");
  EXPECT_EQ(placed.decisions.at(1).declined_because, "it is not elementwise");
  EXPECT_EQ(PrintGraph(PlaceElementwise(placed.graph).graph), PrintGraph(placed.graph));
}

// The graphs on which Caffe2's own rewrite raises, or gives a net that fails or is wrong.
struct Trap {
  const char* name;
  const char* net;
  int copies_in;
  int copies_out;
};

constexpr auto kTraps = std::to_array<Trap>({
    {"InputReadByTwoOps", R"(op { type: "Relu" input: "a" output: "t" }
                             op { type: "Sum" input: ["t", "a", "a"] output: "y" })",
     1, 1},
    {"SeveralInputs", R"(op { type: "Sub" input: ["a", "b"] output: "y" })", 2, 1},
    {"DataNotFirst",
     R"(op { type: "Mul" input: ["w", "a"] output: "y" } external_input: ["w", "a"])", 1, 1},
    {"OutputIsAnInput", R"(op { type: "Relu" input: "a" output: "y" }
                           external_input: ["a", "b"] external_output: ["y", "b", "a"])",
     1, 1},
    {"OutputListedTwice",
     R"(op { type: "Relu" input: "a" output: "y" } external_output: ["y", "y"])", 1, 1},
    {"NameAlreadyTaken", R"(op { type: "Tanh" input: "b" output: "a__MKL__" }
                            op { type: "Sub" input: ["a", "a__MKL__"] output: "y" })",
     2, 1},
    {"RunningMeanAsOutput", R"(op { type: "SpatialBN" input: ["a", "w", "w", "m", "v"]
                                    output: ["y", "m", "v", "sm", "siv"] arg { name: "is_test" i: 0 } }
                               external_output: ["y", "m"])",
     1, 2},
    {"InputOverwrittenAsOutput", R"(op { type: "Relu" input: "a" output: "a" }
                                    op { type: "Tanh" input: "a" output: "a" })",
     1, 1},
});

using TrapTest = testing::TestWithParam<Trap>;

TEST_P(TrapTest, IsPlacedWholeAndKeepsItsResults) {
  const caffe2::Net net = caffe2::Net::Parse(GetParam().net);
  const Tensor vector = Tensor::Of<float>({2}, {2, 3});
  NamedTensors inputs = {{"a", Tensor::Of<float>({2, 2}, {1, -2, 3, 4})},
                         {"b", Tensor::Of<float>({2, 2}, {5, 6, -7, 8})}};
  if (std::ranges::count(caffe2::NeededBlobs(net), "b") == 0) inputs.erase("b");
  const Graph graph =
      caffe2::ImportModel(net, {{"w", vector}, {"m", vector}, {"v", vector}}, {inputs}).graph;
  const std::string before = PrintGraph(graph);

  const Graph placed = Place(graph).graph;
  std::map<std::string, int> copies;
  for (const Node& node : placed.nodes()) {
    if (node.Is<Copy>()) {
      ++copies[node.backend()];
    } else {
      EXPECT_EQ(node.backend(), node.is_computed() ? "onednn" : "libtorch") << Describe(node);
    }
  }
  EXPECT_EQ(copies["onednn"], GetParam().copies_in);
  EXPECT_EQ(copies["libtorch"], GetParam().copies_out);
  EXPECT_EQ(Evaluate(placed, inputs), Evaluate(graph, inputs));
  EXPECT_EQ(PrintGraph(graph), before);
}

INSTANTIATE_TEST_SUITE_P(, TrapTest, testing::ValuesIn(kTraps),
                         [](const auto& trap) { return trap.param.name; });

}  // namespace
}  // namespace netparity::test
