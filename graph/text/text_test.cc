#include "graph/text/text.h"

#include "graph/support/random.h"
#include "graph/testing/matchers.h"
#include "graph/testing/property.h"

namespace netparity::test {
namespace {

// Users keep such files, so this text must always parse to the same graph.
constexpr std::string_view kVersion1 = R"(netparity graph 1
gpu_0/data = Input f32[1,1,4,4]
"the weights" = Constant f32[2,1,1,1] {0.1, -3e-20}
flags = Constant bool[2] {true, false}
inf = Constant f32[] base64 "AACAfw=="
x = Copy(gpu_0/data) on onednn
c = Conv(x, "the weights", inf) {strides=[2,1], dilations=[1,1], pads_begin=[0,1], pads_end=[0,0], groups=1, has_bias=false, post_ops=[Binary {kind=add}, Unary {kind=clip, alpha=-inf, beta=6}]} on onednn from conv, "return"
y = Copy(c)
seed = Input i64[]
kept, mask = Dropout(y, seed) {ratio=0.25, stream=3}
return out = kept, mask, flags
)";

TEST(TextTest, Version1RoundTrips) {
  const Graph graph = ParseGraph(kVersion1);
  EXPECT_EQ(graph.outputs()[0].value.shape(), Shape({1, 2, 2, 5}));
  EXPECT_THAT(graph.FindValue("c")->producer().sources(), testing::ElementsAre("conv", "return"));
  EXPECT_EQ(PrintGraph(graph), kVersion1);
}

TEST(TextTest, AnyNameAndAnyBitsRoundTrip) {
  ForAll(300, [] {
    std::string name = PickOf<std::string>({"", "return", "on", "//", "é"});
    for (const int64_t byte : PickInts(Pick(0, 4), 0, 255)) name += static_cast<char>(byte);
    Random random(PickSeed());
    Tensor tensor(TensorType{static_cast<DType>(Pick(0, 4)), PickInts(Pick(0, 3), 0, 6)});
    for (auto& byte : std::span(static_cast<uint8_t*>(tensor.mutable_data()), tensor.byte_size())) {
      byte = random.Word() % (tensor.dtype() == DType::kBool ? 2 : 256);
    }
    Graph graph;
    graph.AddOutput(name + "!", graph.AddConstant(name, tensor));
    Note(PrintGraph(graph));

    const Graph parsed = ParseGraph(PrintGraph(graph));
    const GraphOutput& output = parsed.outputs().at(0);
    Expect(output.name == name + "!" && output.value.name() == name, "a name changed");
    Expect(output.value.producer().As<Constant>().value == tensor, "the values changed");
  });
}

TEST(TextTest, ErrorsGiveTheLine) {
  const auto parse = [](const std::string& rest) {
    return [rest] { ParseGraph("x = Input f32[2] // note\r\n" + rest); };
  };
  EXPECT_THAT(parse("y = Unary(z)\nreturn y"), FailsWith("line 2: z is not defined"));
  EXPECT_THAT(parse("x = Unary(x)\nreturn x"), FailsWith("line 2: x is defined twice"));
  EXPECT_THAT(parse("y = Unary(x) {knd=relu}"), FailsWith("line 2: Unary has no attribute knd"));
  EXPECT_THAT(parse("y = Unary(x) {alpha=1, alpha=2}"), FailsWith("alpha is given twice"));
  EXPECT_THAT(parse("y, z = Unary(x)"), FailsWith("Unary has 1 result(s), not 2"));
  EXPECT_THAT(parse("w = Constant f32[3] {1, 2}"), FailsWith("needs 3 values, got 2"));
  EXPECT_THAT(parse("w = Constant i32[1] {1.5}"), FailsWith("\"1.5\" is not a valid number"));
  EXPECT_THAT(parse("\nreturn y"), FailsWith("line 3: nothing produces the output y"));
  EXPECT_THAT(parse(""), FailsWith("ends before its return line"));
  EXPECT_THAT(parse("y = Foo(x)"), FailsWith("unknown operator Foo", ErrorKind::kUnsupported));
}

TEST(TextTest, RefusesALaterVersion) {
  EXPECT_THAT([] { ParseGraph("netparity graph 2"); },
              FailsWith("version 2", ErrorKind::kUnsupported));
}

TEST(TextTest, NoTruncatedTextCrashes) {
  for (size_t size = 0; size < kVersion1.find("return out"); ++size) {
    EXPECT_THROW(ParseGraph(kVersion1.substr(0, size)), Error) << size;
  }
}

}  // namespace
}  // namespace netparity::test
