#include "tools/fuzz/seeds.h"

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "check/generator/generator.h"
#include "formats/caffe2/net.h"
#include "formats/file.h"
#include "formats/npy/collections.h"
#include "formats/onnx/import.h"
#include "graph/analysis/cost.h"
#include "graph/error.h"
#include "graph/text/text.h"
#include "tools/fuzz/memory_file.h"

namespace netparity::fuzz {

namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestSeed = 20000;

// The operators that neither generated graphs nor ONNX files have.
constexpr auto kRareNodes = std::to_array<std::string_view>({
    "x = Input f32[2,4,5,5] d = Input f32[2,6,3,2] y = ConvWeightGradient(x, d) {groups=2, "
    "kernel=[3,2], strides=[2,2], dilations=[1,2], pads_begin=[1,0], pads_end=[1,1]}",
    "x = Input f32[2,3,5,5] d = Input f32[2,3,3,2] y = PoolGradient(x, d) {kind=max, kernel=[3,2], "
    "strides=[2,2], dilations=[1,2], pads_begin=[1,0], pads_end=[1,1], all_ties=true}",
    "x = Input f32[2,3,4] s = Input f32[3] v = Constant f32[3] {1, 2, 3} y, ds, db = "
    "BatchNormGradient(x, s, s, v, x) {epsilon=0.5}",
    "q = Input f32[2,3,4] k = Input f32[2,4,5] v = Input f32[2,5,6] s = Constant f32[] {0.5} m = "
    "Input f32[3,5] y = Attention(q, k, v, s, m) {has_mask=true}",
    "x = Input f32[1,2,3,4] g = Input f32[4] t = Input f32[3,2] n = RmsNorm(x, g) q = Rotation(n, "
    "t, t) k = Input f32[1,1,3,4] s = Constant f32[] {0.5} m = Input f32[3,6] y = "
    "GroupedAttention(q, k, k, s, m, k, k) {has_mask=true, has_past=true}",
    "a = Input f32[3,4] b = Input f32[4] y, z = Formula(a, b) {steps=[Unary{kind=tanh}, "
    "Binary{kind=mul}], reads=[0,2,1], results=[2,3]}",
    "x = Input f32[2,3] s = Constant f32[] {0.5} z = Constant i32[] {3} w = Constant i32[1,3] {1, "
    "2, 3} t = Constant f32[1] {0.25} u = Constant i32[1] {0} "
    "a = Snap(x, s, z) y = IntegerLayer(a, s, z, w, t, u)",
    "x = Input f32[2,3] w = Constant i32[1,3] {1, 2, 3} t = Constant f32[1,1] {0.25} y = "
    "BlockedLinear(x, w, t, t) {block=8}",
    "x = Input f32[3] a = Copy(x) on onednn b = Unary(a) on onednn y = Copy(b)",
});

std::vector<fs::path> FilesUnder(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> paths;
  for (const fs::path& path : fs::recursive_directory_iterator(folder)) {
    if (path.extension() == extension && fs::file_size(path) < kLargestSeed) paths.push_back(path);
  }
  std::ranges::sort(paths);
  return paths;
}

std::vector<std::string> Contents(const std::vector<fs::path>& paths) {
  std::vector<std::string> contents;
  contents.reserve(paths.size());
  for (const fs::path& path : paths) contents.push_back(ReadFile(path));
  return contents;
}

std::string AsField(int number, const std::string& bytes) {
  google::protobuf::UnknownFieldSet message;
  message.AddLengthDelimited(number, bytes);
  std::string field;
  if (!message.SerializeToString(&field)) FailInternal("cannot write a field");
  return field;
}

// A conformance test gives shapes and axes as inputs, and so is refused alone. Its inputs become
// initializers, from the last on, until it is accepted.
void AddIfSmall(const fs::path& path, std::map<std::string, Graph>& models) {
  constexpr int kGraphField = 7;
  constexpr int kInitializerField = 5;
  std::vector<std::string> inputs;
  for (int i = 0;; ++i) {
    const fs::path input = path.parent_path() / fmt::format("test_data_set_0/input_{}.pb", i);
    if (!fs::exists(input)) break;
    inputs.push_back(ReadFile(input, kLargestSeed));
  }
  for (std::string bytes = ReadFile(path); bytes.size() < kLargestSeed; inputs.pop_back()) {
    try {
      Graph graph = onnx::ImportModel(AsFile(bytes)).graph;
      if (FlopCount(graph) < 1e6) models.emplace(bytes, std::move(graph));
      return;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kUnsupported || inputs.empty()) return;
    }
    // Messages that follow each other are merged.
    bytes += AsField(kGraphField, AsField(kInitializerField, inputs.back()));
  }
}

// By their bytes.
std::map<std::string, Graph> SmallOnnxModels() {
  std::map<std::string, Graph> models;
  for (const char* folder : {"equivalence_tests/testdata/onnx", "external/netparity_onnx"}) {
    for (const fs::path& path : FilesUnder(folder, ".onnx")) AddIfSmall(path, models);
  }
  return models;
}

}  // namespace

std::vector<std::string> TextSeeds() {
  std::set<std::string> texts;
  const auto add = [&](const Graph& graph) {
    std::string text = PrintGraph(graph);
    if (text.size() < kLargestSeed) texts.insert(std::move(text));
  };
  for (uint64_t seed = 0; texts.size() < 200; ++seed) {
    Random random(seed);
    add(GenerateGraph(RandomChoices(random)).graph);
  }
  for (const auto& [bytes, graph] : SmallOnnxModels()) add(graph);
  for (const std::string_view nodes : kRareNodes)
    add(ParseGraph(fmt::format("{} return y", nodes)));
  return {texts.begin(), texts.end()};
}

std::vector<std::string> OnnxSeeds() {
  std::vector<std::string> models;
  for (const auto& [bytes, graph] : SmallOnnxModels()) models.push_back(bytes);
  return models;
}

std::vector<std::string> OnnxTextSeeds() {
  return {R"(<ir_version: 10, opset_import: ["": 21, "local": 1]>
             net (float[n,2] x, bool c) => (float[n,2] y) <float[2] w = {0.5, -1e2}, int64 m = {3}> {
               [call] a = local.F<k=0.25>(x)  # A comment.
               y = Loop(m, "", a) <body = b (int64 i, bool on, float[] s) => (bool on, float[] t) {
                 t = Mul(s, w) }>
             }
             <domain: "local", opset_import: ["": 21]> F <k> (p) => (q) { q = Elu<alpha: float = @k>(p) })",
          R"(<ir_version: 8, opset_import: ["": 13]> g (float16[2,3] x) => (float16[3,2] y) {
             t = Transpose<perm=[1,0]>(x) k = Constant<value=float16[2] {15360, 16384}>() y = Add(t, k) })",
          R"(ir_version: 8 opset_import { version: 17 } graph {
             input { name: "x" type { tensor_type { elem_type: 1 shape { dim { dim_value: 4 } } } } }
             node { op_type: "Softmax" input: "x" output: "y" attribute { name: "axis" i: 0 type: INT } }
             output { name: "y" } })",
          R"({"irVersion": "8", "opsetImport": [{"version": "17"}], "graph": {
             "initializer": [{"name": "x", "dims": ["1"], "dataType": 1, "rawData": "AACAPw=="}],
             "node": [{"opType": "Sin", "input": ["x"], "output": ["y"]}], "output": [{"name": "y"}]}})"};
}

std::vector<std::string> Caffe2Seeds() {
  const fs::directory_iterator listing("equivalence_tests/testdata/caffe2");
  std::vector<std::string> nets;
  for (const fs::path& folder : std::set<fs::path>(begin(listing), end(listing))) {
    std::string fills;
    for (const auto& [name, value] :
         fs::exists(folder / "inputs") ? ReadNpyFolder(folder / "inputs") : NamedTensors()) {
      fills += fmt::format(
          R"(op {{ type: "UniformFill" output: "{}" arg {{ name: "shape" ints: {} }} }} )", name,
          ToString(value.shape()));
    }
    // Messages that follow each other are merged.
    const caffe2::Net net =
        caffe2::Net::Parse(caffe2::Net::Parse(fills).Binary() + ReadFile(folder / "init_net.pb") +
                           ReadFile(folder / "predict_net.pb"));
    if (net.Text().size() < kLargestSeed) nets.insert(nets.end(), {net.Binary(), net.Text()});
  }
  return nets;
}

std::vector<std::string> NpySeeds() { return Contents(FilesUnder("formats/npy/testdata", ".npy")); }

std::vector<std::string> NpzSeeds() { return Contents(FilesUnder("formats/npy/testdata", ".npz")); }

std::vector<std::string> FlagSeeds() {
  return {"sx:[1,3,224,224],y:1x3\na:0:(2, 2)", "rids:[0,30521]\nx:[-1.5,2e3]", "dbatch=1,3\nn=2",
          "b1.5GiB"};
}

std::vector<std::string> AssumptionSeeds() {
  return {
      R"({"format": "netparity assumptions", "version": 1, "assume": ["x:[0,1e3]", "a:0:no-holes", "n:never=-1"]})",
      R"({"format": "netparity assumptions", "version": 1, "accept": [{"nodes": ["a", "b"], "reason": "c"}]})"};
}

std::vector<std::string> JournalSeeds() {
  return {
      R"({"format": "netparity hunt", "version": 1, "equivalent": 3, "inconclusive": 0, "unsupported": 1,
          "parts": [{"tool": "t", "model": "", "seed": 1, "shards": 2, "shard": 1, "next": 5}],
          "findings": [{"case": "1-3", "graph": "graph 3", "tool": "t", "symptom": "values", "kind": "candidate",
            "operators": ["Pad"], "passes": ["p"], "trait": "", "repeats": 2, "known": false, "nodes": ["a"], "reasons": ["r"]}]})",
      R"({"model": "m", "verdict": "mismatch", "reasons": ["r"], "findings": [{"accepted": false, "name": "",
          "culprit": "candidate", "detail": "d", "nodes": ["a"], "operators": ["Pad"]}]})"};
}

}  // namespace netparity::fuzz
