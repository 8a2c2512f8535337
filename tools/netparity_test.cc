// The command as its users meet it: flags in; text, files and an exit status out.

#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "formats/file.h"
#include "formats/npy/collections.h"
#include "graph/testing/matchers.h"

namespace netparity::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class CommandTest : public testing::Test {
 protected:
  // Runs in a scratch folder, which it learns of as it would under `bazel run`.
  int Run(const std::string& arguments) {
    const std::string command = fmt::format(
        "XML_OUTPUT_FILE='{0}/bazel.xml' BUILD_WORKING_DIRECTORY='{0}' tools/netparity {1} "
        ">'{0}/out' 2>'{0}/err'",
        folder.string(), arguments);
    const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
    out = ReadFile(folder / "out");
    err = ReadFile(folder / "err");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  nlohmann::json Json() const { return nlohmann::json::parse(ReadFile(folder / "r.json")); }

  void ExpectError(const std::string& arguments, int status, const std::string& text) {
    EXPECT_EQ(Run(arguments), status) << arguments;
    EXPECT_THAT(err, HasSubstr(text));
    EXPECT_EQ(out, "");
  }

  fs::path folder = ScratchFolder();
  std::string out;
  std::string err;
};

TEST_F(CommandTest, CheckReportsFusionsErrorsAndTheVerdict) {
  ASSERT_EQ(Run("check simple_cnn --no-fallback --threads 1 --json r.json --junit r.xml"), 0)
      << err;
  for (const char* text :
       {"live weights", "1 x Conv+BatchNorm+relu", "fell back  nothing", "of its bound",
        "as fast as eager LibTorch", "verdict    equivalent", "1 thread)"}) {
    EXPECT_THAT(out, HasSubstr(text));
  }
  EXPECT_EQ(Json()["schema"], 1);
  EXPECT_EQ(Json()["verdict"], "equivalent");
  EXPECT_EQ(Json()["rewrites"]["FuseConvBN"], 1);
  EXPECT_THAT(ReadFile(folder / "r.xml"), HasSubstr(R"(tests="1" failures="0" errors="0")"));
}

TEST_F(CommandTest, AMismatchExitsWith1AndIsNotTimed) {
  EXPECT_EQ(Run("check simple_cnn --atol 0 --rtol 0 --json r.json"), 1);
  EXPECT_EQ(Json()["verdict"], "mismatch");
  EXPECT_FALSE(Json().contains("median_ms"));
}

TEST_F(CommandTest, TuningIsKeptForTheNextRun) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "without AVX2 there is only one choice";
  ASSERT_EQ(Run("check simple_fc --tune --tuning-file t.json"), 0) << err;
  EXPECT_THAT(out, HasSubstr("timed just now: 1"));
  ASSERT_EQ(Run("inspect simple_fc --tune --tuning-file t.json"), 0) << err;
  EXPECT_THAT(out, HasSubstr("timed just now: 0"));
  WriteFile(folder / "t.json", "{");
  ASSERT_EQ(Run("check simple_fc --tune --tuning-file t.json"), 0) << err;
  EXPECT_THAT(out, HasSubstr("t.json is damaged"));
  ExpectError("check simple_fc --tuning-file t.json", 2, "--tune");
}

TEST_F(CommandTest, Bf16ReportsItsCostApartFromTheVerdict) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "the bf16 kernels need AVX2";
  ASSERT_EQ(Run("check simple_mlp --precision bf16 --json r.json"), 0) << err;
  EXPECT_THAT(out, HasSubstr("the same top-1 in"));
  EXPECT_EQ(Json()["precision"], "bf16");
  EXPECT_GT(Json()["outputs"][0]["accuracy"]["relative_error"], 1e-4);
  ExpectError("check simple_mlp simple_mlp --precision bf16", 3, "our own rewrite");
}

TEST_F(CommandTest, TooMuchMemoryIsRefusedFromTheShapes) {
  ExpectError("check simple_cnn --dim batch=100000", 3, "checking it would bring the memory to");
  ExpectError("run simple_cnn --dim batch=50 --outputs o --max-memory 20MB", 3, "--max-memory");
  EXPECT_EQ(Run("run simple_cnn --dim batch=50 --outputs o --max-memory 4GB"), 0) << err;
  // Its input and its result are tiny.
  WriteFile(folder / "padded.txt", R"(netparity graph 1 x = Input f32[1,1,1,1]
      y = Conv(x, x) {strides=[1000000,1000000], pads_end=[1000000,1000000]} return y)");
  ExpectError("check padded.txt", 3, "--max-memory");
}

TEST_F(CommandTest, NoNameLeadsOutOfTheOutputsFolder) {
  WriteFile(folder / "m.txt",
            R"(netparity graph 1 x = Input f32[2] return "../up" = x, "/top" = x, ".." = x)");
  ASSERT_EQ(Run("run m.txt --outputs o"), 0) << err;
  EXPECT_THAT(
      ReadNpyFolder(folder / "o"),
      testing::ElementsAre(testing::Key(".."), testing::Key("../up"), testing::Key("/top")));
}

// A name that would be markup, or move the cursor, if it were not kept as text.
constexpr std::string_view kNet = R"(netparity graph 1
    {0} = Input f32[4,8]
    a = Unary({0}) {{kind=tanh}}
    "<b>\033[2J" = Unary(a) {{kind={1}}}
    {2} = Unary("<b>\033[2J") {{kind=exp}}
    return {2})";

TEST_F(CommandTest, TwoFilesAreLinedUpWhateverTheirNames) {
  WriteFile(folder / "a.txt", fmt::format(kNet, "x", "relu", "y"));
  WriteFile(folder / "b.txt", fmt::format(kNet, "in", "relu", "out"));
  WriteFile(folder / "it's.txt", fmt::format(kNet, "in", "abs", "out"));
  EXPECT_EQ(Run("check a.txt b.txt"), 0) << err;
  ASSERT_EQ(Run("check a.txt \"it's.txt\" --json r.json --html r.html"), 1) << err;
  EXPECT_EQ(Json()["blame"]["nodes"], nlohmann::json({"<b>\033[2J"}));
  EXPECT_THAT(out, HasSubstr(R"(repeat     netparity check a.txt 'it'\''s.txt' --json)"));
  for (const std::string& report : {ReadFile(folder / "r.html"), ReadFile(folder / "bazel.xml")}) {
    EXPECT_THAT(report, HasSubstr(R"(candidate at &lt;b&gt;\x1b[2J)"));
    EXPECT_THAT(report, testing::Not(testing::AnyOf(HasSubstr("<b>"), HasSubstr("\033"))));
  }

  ASSERT_EQ(Run("reduce a.txt \"it's.txt\" -o case"), 0) << err;
  EXPECT_THAT(out, HasSubstr("from 3 nodes to 1"));
  EXPECT_EQ(Run("check case case/candidate.onnx --inputs case/inputs"), 1) << err;
  ExpectError("reduce case case/candidate.onnx -o case", 2, "would overwrite");
  ExpectError("reduce a.txt -o none", 3, "nothing to reduce");
  EXPECT_FALSE(fs::exists(folder / "none"));
}

TEST_F(CommandTest, AnotherRuntimeIsJudgedThroughFiles) {
  const std::string runtime =
      fmt::format("{} run {{model}} --inputs {{inputs}} --outputs {{outputs}}",
                  fs::absolute("tools/netparity").string());
  EXPECT_EQ(Run("check simple_cnn --candidate-cmd '" + runtime + "'"), 0) << err;
  EXPECT_EQ(Run("check simple_mlp --json r.json --candidate-cmd '" + runtime +
                " --weights live --seed 5'"),
            1)
      << err;
  EXPECT_EQ(Json()["blame"]["nodes"].size(), 1);
  ExpectError("check simple_fc --json r.json --candidate-cmd 'echo {outputs} is full; false'", 4,
              "is full");
  EXPECT_FALSE(Json().contains("verdict"));
  EXPECT_THAT(ReadFile(folder / "bazel.xml"), HasSubstr("exited with 1"));
  ExpectError("check simple_fc --candidate-cmd true", 2, "{outputs}");
}

TEST_F(CommandTest, StrengthCountsBugs) {
  ASSERT_EQ(Run("strength simple_cnn --json r.json"), 0) << err;
  EXPECT_GT(Json()["injected"], 0);
  EXPECT_EQ(Json()["caught"], Json()["injected"]);
  EXPECT_THAT(out, HasSubstr("survivors  none"));
}

TEST_F(CommandTest, RewriteChecksWhatItSaves) {
  for (const std::string out_name : {"r.onnx", "r.txt", "nets"}) {
    ASSERT_EQ(Run("rewrite simple_cnn --passes FuseConvBN,OptimizeForMKLDNN -o " + out_name), 0)
        << err;
    EXPECT_THAT(
        out, testing::AllOf(HasSubstr("1 site by FuseConvBN"), HasSubstr("verdict    equivalent")));
    EXPECT_EQ(Run("check simple_cnn " + out_name), 0) << err;
  }
  EXPECT_THAT(ReadFile(folder / "nets/predict_net.pbtxt"), HasSubstr("ConvFusion"));
  ExpectError("rewrite simple_cnn -o net.pb", 2, "takes a folder");
}

TEST_F(CommandTest, RewriteWritesNoMismatch) {
  WriteFile(folder / "r.onnx", "the old file");
  EXPECT_EQ(Run("rewrite simple_cnn --weights live --atol 0 --rtol 0 -o r.onnx"), 1) << err;
  EXPECT_EQ(ReadFile(folder / "r.onnx"), "the old file");
}

TEST_F(CommandTest, APlainTransformNeedsNoWeights) {
  WriteFile(folder / "p.pbtxt", R"(op { type: "FC" input: ["x", "w", "b"] output: "y" })");
  ASSERT_EQ(Run("rewrite p.pbtxt --passes RewriteForMKLDNN -o nets"), 0) << err;
  EXPECT_THAT(out, HasSubstr("not checked"));
  EXPECT_THAT(ReadFile(folder / "nets/predict_net.pbtxt"), HasSubstr("CopyCPUToMKL"));
  ExpectError("rewrite p.pbtxt --passes FuseConvBN -o nets", 2, "nothing gives x, w, b");
}

TEST_F(CommandTest, FuzzCountsPassesAndSavesFailures) {
  ASSERT_EQ(Run("fuzz --count 50 --json r.json"), 0) << out << err;
  EXPECT_GT(Json()["passes"]["FuseActivation"]["fired"], 0);
  EXPECT_GT(Json()["passes"]["FuseSum"]["declined"], 0);
  ASSERT_EQ(Run("fuzz --count 4 --atol 0 --rtol 0 -o cases --json r.json"), 1) << out << err;
  EXPECT_TRUE(fs::exists(folder / Json()["failures"][0]["case"].get<std::string>() / "model.onnx"));
}

TEST_F(CommandTest, PlacingNothingIsInconclusive) {
  EXPECT_EQ(Run("check simple_mlp --disable-pass RewriteForMKLDNN --json r.json"), 3);
  EXPECT_EQ(Json()["verdict"], "inconclusive");
  ExpectError("check simple_mlp --disable-pass RewriteForMKLDNN --no-fallback", 3,
              "no pass placed it");
}

TEST_F(CommandTest, ChecksEachSize) {
  ASSERT_EQ(Run("check simple_mlp --dim batch=1,3 --json r.json"), 0) << err;
  EXPECT_EQ(Json()["sizes"][1]["outputs"][0]["shape"], nlohmann::json({3, 10}));
}

TEST_F(CommandTest, RunsAFileOnGivenInputs) {
  WriteFile(folder / "my net/predict_net.pbtxt", R"(op { type: "Relu" input: "a/x" output: "a/t" }
                                                   op { type: "Sum" input: ["a/t", "a/t"] output: "y" })");
  WriteNpyFolder(folder / "in", {{"a/x", Tensor::Of<double>({2}, {-1, 2})}});
  ASSERT_EQ(Run("run 'my net' --inputs in --output a/t --outputs results"), 0) << err;
  EXPECT_THAT(err, HasSubstr("converted from f64 to f32"));
  EXPECT_EQ(ReadNpyFolder(folder / "results"),
            NamedTensors(
                {{"y", Tensor::Of<float>({2}, {0, 4})}, {"a/t", Tensor::Of<float>({2}, {0, 2})}}));
}

TEST_F(CommandTest, InspectExplainsAndKeepsNamesAsText) {
  WriteFile(folder / "g.txt", R"(netparity graph 1
    x = Input f32[1,2] w = Input f32[2,2] c = Linear(x, w) "\033[2J\"" = Unary(c) return "\033[2J\"", c)");
  ASSERT_EQ(Run("inspect g.txt --explain --dot g.dot"), 0) << err;
  EXPECT_THAT(out, HasSubstr("declined: the layer's result is used elsewhere"));
  EXPECT_THAT(out, testing::Not(HasSubstr("\033")));
  EXPECT_THAT(ReadFile(folder / "g.dot"), HasSubstr(R"(label="\\x1b[2J\"")"));
}

TEST_F(CommandTest, BenchGivesAMedianAndAProfile) {
  ASSERT_EQ(Run("bench simple_cnn --seconds 0.01 --profile --json r.json"), 0) << err;
  EXPECT_GT(Json()["median_ms"], 0);
  EXPECT_EQ(Json()["steps"].back()["op"], "reorder");
}

TEST_F(CommandTest, Lists) {
  for (const auto& [topic, entry] :
       {std::pair("models", "mobilenet_v2"), std::pair("passes", "FuseConvBN"),
        std::pair("backends", "onednn"), std::pair("ops", "SpatialBN")}) {
    EXPECT_EQ(Run(std::string("list ") + topic), 0);
    EXPECT_THAT(out, HasSubstr(entry));
  }
}

TEST_F(CommandTest, ErrorsNameTheirCause) {
  WriteFile(folder / "odd.pbtxt", R"(op { type: "Frobnicate" input: "x" output: "y" })");
  ExpectError("check odd.pbtxt", 3, "odd.pbtxt: unsupported operators: Frobnicate (1)");
  ExpectError("check absent.pb", 2, "absent.pb: no such file");
  ExpectError("check simple_fc --inputs absent", 2, "absent: No such file");
  ExpectError("check simple_fc --input-shapes data:[1,11]", 2,
              "data must have shape [1,10], got [1,11]");
  ExpectError("check simple_fc --input-shapes x:[1,10]", 2,
              "no input named x; the inputs are: data");
  ExpectError("check simple_fc --output nope", 2, "nothing produces the output nope");
  ExpectError("check simple_fc --passes Nope", 2, "Transformation Nope not found");
  ExpectError("check simple_fc --backend tpu", 2, "unknown backend tpu");
  ExpectError("check simple_fc --isa neon", 2, "unknown instruction set neon");
  ExpectError("check simple_fc --bogus", 2, "--bogus");
  ExpectError("chekc simple_fc", 2, "unknown command chekc");
}

}  // namespace
}  // namespace netparity::test
