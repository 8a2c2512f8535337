#include "models/load.h"

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "formats/file.h"
#include "graph/support/limits.h"
#include "graph/testing/matchers.h"
#include "graph/text/text.h"

namespace netparity::test {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kInit =
    R"(op { type: "ConstantFill" output: "w é" arg { name: "shape" ints: 2 } })";
constexpr std::string_view kPredict = R"(op { type: "Add" input: "x" input: "w é" output: "y" })";

class LoadTest : public testing::Test {
 protected:
  fs::path Write(const std::string& name, std::string_view content) const {
    WriteFile(folder / name, content);
    return folder / name;
  }

  static std::string Load(const fs::path& path, std::optional<fs::path> init = std::nullopt) {
    return PrintGraph(
        LoadModel(path, {.import = {.input_shapes = {{"x", {2}}}}, .init = std::move(init)}).graph);
  }

  std::string Clean() const { return Load(Write("a", kPredict), Write("b", kInit)); }

  fs::path folder = ScratchFolder() / "ein Modell ü";
};

TEST_F(LoadTest, NetsAreFoundUnderTheirOtherNames) {
  int index = 0;
  for (const auto& [predict, init] : {std::pair("predict_net.pb", "exec_net.pb"),
                                      {"PREDICT_NET.PBTXT", "INIT_NET.PB"},
                                      {"predict_net", "init_net"}}) {
    const std::string place = std::to_string(index++) + "/";
    Write(place + init, kInit);
    EXPECT_EQ(Load(Write(place + predict, kPredict)), Clean()) << predict;
    EXPECT_EQ(Load(folder / place), Clean()) << predict;
  }
}

TEST_F(LoadTest, ATextNetMayComeFromAnyEditorOrVersion) {
  const std::string text =
      "\xEF\xBB\xBF# A comment.\r\nproducer { major: 2 }\r\n"
      "op { type: 'Add' input: 'x' input: 'w é' output: 'y' annotation: 'new' }\r\n";
  EXPECT_EQ(Load(Write("net.pbtxt", text), Write("init", kInit)), Clean());
  EXPECT_THAT([&] { Load(Write("net.pbtxt", "op { type: 'Relu' arg { name: 'a' value: 1 } }")); },
              FailsWith("value"));
}

TEST_F(LoadTest, ABareCarriageReturnEndsAComment) {
  EXPECT_EQ(Load(Write("net", "# A comment.\r" + std::string(kPredict)), Write("init", kInit)),
            Clean());
  EXPECT_EQ(Load(Write("graph", "// One.\rnetparity graph 1 // Two.\rx = Input f32[2]\rreturn x")),
            "netparity graph 1\nx = Input f32[2]\nreturn x\n");
}

TEST_F(LoadTest, SwappedNetsAreCalledSo) {
  EXPECT_THAT([&] { Load(Write("a", kInit), Write("b", kPredict)); }, FailsWith("wrong way round"));
}

TEST_F(LoadTest, ALookalikeIsNamedWhereverItIsGiven) {
  const auto expect_cure = [&](const std::string& bytes, const std::string& cure) {
    EXPECT_THAT([&] { Load(Write("model.onnx", bytes)); }, FailsWith(cure));
    EXPECT_THAT([&] { Load(Write("a", kPredict), Write("init_net.pb", bytes)); }, FailsWith(cure));
    EXPECT_THAT([&] { ReadInputs(Write("x.npy", bytes)); }, FailsWith(cure));
    EXPECT_THAT([&] { ReadInputs(Write("x.npz", bytes)); }, FailsWith(cure));
  };
  expect_cure("version https://git-lfs.example/spec/v1\n", "git lfs pull");
  expect_cure("\n<!DOCTYPE html>", "web page");
  expect_cure("\x80\x04\x95", "pickle");
  expect_cure("\xFF\xFEo", "UTF-16");
}

TEST_F(LoadTest, OperatorsAreCountedBeforeAnyIsBuilt) {
  // Each operator is damaged, so a reader that gets as far as one says something else.
  const auto expect_limit = [&](const std::string& head, const std::string& each) {
    std::string bytes = head;
    for (size_t i = 0; i < kMostOperators; ++i) bytes += each;
    EXPECT_THAT([&] { Load(Write("many", bytes)); }, FailsWith("many: ")) << each;
    EXPECT_THAT([&] { Load(Write("many", bytes + each)); },
                FailsWith("over 250000 operators", ErrorKind::kUnsupported))
        << each;
  };
  expect_limit("netparity graph 1 // (\n\"(\"", " y = ()");
  expect_limit("name: '{' # {\narg { op {} }", "op { tpye: <> }");
  // A Caffe2 net's field 2. Then an ONNX model's field 7, which is merged, with its field 1.
  expect_limit("", "\x12\x01\x07");
  expect_limit("\x08\x08", "\x3A\x03\x0A\x01\x07");
}

TEST_F(LoadTest, LimitsAreKept) {
  const auto refuses = [](const char* text) { return FailsWith(text, ErrorKind::kUnsupported); };
  EXPECT_THAT([&] { ParseGraph("x = Input f32" + ToString(Ints(kMostRank + 1, 1)) + " return x"); },
              refuses("33 dimensions"));
  std::string deep;
  for (int i = 0; i < 10000; ++i) deep += "op { arg { n { ";
  EXPECT_THAT([&] { Load(Write("deep", deep)); }, FailsWith("too deep"));
  const auto fill = [&](const std::string& type) {
    return Write("fill", "op { type: '" + type +
                             "' output: 'y' arg { name: 'shape' ints: [1000000, 1000000] } }");
  };
  for (const char* type : {"ConstantFill", "XavierFill"})
    EXPECT_THAT([&] { LoadModel(fill(type)); }, refuses("--max-memory"));
}

}  // namespace

}  // namespace netparity::test
