#include <algorithm>

#include "graph/text/text.h"
#include "rewrite/pass_testing.h"

namespace netparity::test {
namespace {

// x is quantised as q, and w holds codes.
constexpr std::string_view kStart = R"(
    x = Input f32[1,2,2,2] s = Constant f32[] {0.013} z = Constant i32[] {100} q = Quantize(x, s, z)
    w = Constant i32[2,2] {-128, 127, 5, -9} t = Constant f32[2] {0.01, -0.02} u = Constant i32[] {3}
    one = Constant f64[] {1} )";

std::string Text(const std::string& nodes) { return std::string(kStart) + nodes; }

// The pass fires once and keeps the results, and y then comes from such an operator.
template <typename Result>
void ExpectBecomes(const std::string& pass, const std::string& nodes) {
  ForAll(10, [&] {
    GraphPicker p;
    Example example = p.Finish({p.Input({1, 2, 2, 2})});
    const Tensor x = example.inputs.begin()->second;
    const Graph after =
        ExpectFiresAndKeepsResults(pass, {ParseGraph(Text(nodes + " return y")), {{"x", x}}});
    Expect(after.outputs()[0].value.producer().Is<Result>(), "y comes from another operator");
  });
}

constexpr const char* kIntegerSums = R"(
    a = Dequantize(q, one, z) b = Dequantize(w, one, u) {from=i8} p = MatMul(a, b)
    i = Cast(p) {to=i32} f = Cast(i) {to=f32} )";

TEST(ScaleIntegerProductsTest, MovesTheScalesOntoTheFactors) {
  ExpectBecomes<MatMul>(
      "ScaleIntegerProducts",
      std::string(kIntegerSums) + "both = Binary(t, s) {kind=mul} y = Binary(f, both) {kind=mul}");
  ExpectBecomes<MatMul>("ScaleIntegerProducts",
                        std::string(kIntegerSums) + "y = Binary(t, f) {kind=mul}");
}

TEST(ScaleIntegerProductsTest, DeclinesAScaleForEachRow) {
  EXPECT_TRUE(Declines(
      "ScaleIntegerProducts",
      Text(kIntegerSums) + "r = Constant f32[2,1] {1, 2} y = Binary(f, r) {kind=mul} return y",
      "the scale does not lie along the channels"));
}

TEST(ScaleIntegerProductsTest, DeclinesAnInfiniteScale) {
  EXPECT_TRUE(
      Declines("ScaleIntegerProducts",
               Text(kIntegerSums) + "r = Constant f32[] {inf} y = Binary(f, r) {kind=mul} return y",
               "the scale is not finite"));
}

constexpr const char* kPooledCodes =
    "f = Cast(q) {to=f32} p = Pool(f) {kernel=[2,1]} i = Cast(p) {to=i32} c = Confine(i) {to=u8} ";

TEST(HoistDequantizeTest, PassesMovesAndPools) {
  ExpectBecomes<Transpose>("HoistDequantize",
                           "m = Transpose(q) {order=[0,2,1,3]} y = Dequantize(m, s, z)");
  ExpectBecomes<Pad>("HoistDequantize",
                     "m = Pad(q, u) {before=[0,0,1,0], after=[0,0,0,1]} y = Dequantize(m, s, z)");
  ExpectBecomes<Pool>("HoistDequantize", std::string(kPooledCodes) + "y = Dequantize(c, s, z)");
}

TEST(HoistDequantizeTest, DeclinesWhatWouldChangeValues) {
  EXPECT_TRUE(
      Declines("HoistDequantize",
               Text(kPooledCodes) + "n = Constant f32[] {-1} y = Dequantize(c, n, z) return y",
               "the largest code need not be the largest value"));
  EXPECT_TRUE(Declines("HoistDequantize",
                       Text("m = Transpose(q) {order=[0,1,3,2]} y = Dequantize(m, t, z) return y"),
                       "the codes have several scales"));
  EXPECT_TRUE(Declines("HoistDequantize",
                       Text("c = Confine(q) {to=i8} y = Dequantize(c, s, z) return y"), ""));
}

TEST(FuseSnapTest, JoinsOnlyAPairThatUndoesItself) {
  ExpectBecomes<Snap>("FuseSnap", "y = Dequantize(q, s, z)");
  EXPECT_TRUE(Declines("FuseSnap", Text("y = Dequantize(q, s, u) return y"),
                       "the two have other scales or zero points"));
  EXPECT_TRUE(Declines("FuseSnap", Text("r = Quantize(x, t, z) y = Dequantize(r, t, z) return y"),
                       "the codes have several scales"));
}

constexpr const char* kRealFactors = R"(
    a = Dequantize(q, s, z) b = Dequantize(w, t, u) {from=i8}
    k = Constant i32[2,2,1,1] {-128, 127, 5, -9} v = Constant f32[2,1,1,1] {0.01, 0.03} kernel = Dequantize(k, v, u) {from=i8} )";

TEST(FuseQuantizedLayerTest, KeepsTheCodes) {
  const std::string start = kRealFactors;
  ExpectBecomes<IntegerLayer>("FuseQuantizedLayer", start + "y = MatMul(a, b)");
  ExpectBecomes<IntegerLayer>("FuseQuantizedLayer",
                              start +
                                  "y = Conv(a, kernel, t, x) {has_bias=true, "
                                  "post_ops=[Binary{kind=add}, Unary{kind=relu}]}");
  ExpectBecomes<Binary>("FuseQuantizedLayer",
                        start + "y = Conv(a, kernel, x) {post_ops=[Binary{kind=mul}]}");
  ExpectBecomes<BlockedLinear>("FuseQuantizedLayer", start + "y = MatMul(x, b)");
  // With another zero point, the input is not what the kernel would make of x.
  ExpectBecomes<BlockedLinear>("FuseQuantizedLayer",
                               start + "off = Dequantize(q, s, u) y = MatMul(off, b)");
}

TEST(FuseQuantizedLayerTest, DeclinesWhatTheKernelsCannotDo) {
  const auto declines = [](const std::string& nodes, const std::string& reason) {
    return Declines("FuseQuantizedLayer", Text(kRealFactors) + nodes + " return y", reason);
  };
  EXPECT_TRUE(
      declines("y = Linear(a, b)", "the blocks do not run along the sums, in multiples of 8"));
  EXPECT_TRUE(declines("y = Conv(x, kernel)",
                       "the convolution's sums are not of 8-bit codes with one scale"));
  EXPECT_TRUE(declines("y = Conv(a, kernel) {dilations=[2,1]}",
                       "the convolution is grouped, dilated, or not of images"));
  EXPECT_TRUE(declines("c = Dequantize(w, t, u) {from=i16} y = MatMul(a, c)",
                       "the weights have more than 8 bits"));
}

}  // namespace
}  // namespace netparity::test
