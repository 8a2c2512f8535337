#include "tools/fuzz/targets.h"

#include <absl/strings/str_split.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "check/check.h"
#include "check/generator/generator.h"
#include "check/memory_need.h"
#include "formats/caffe2/import.h"
#include "formats/file.h"
#include "formats/npy/collections.h"
#include "formats/npy/npy.h"
#include "formats/onnx/import.h"
#include "graph/cost.h"
#include "graph/error.h"
#include "graph/limits.h"
#include "graph/text/text.h"
#include "tools/cli/flags.h"

namespace netparity::fuzz {

namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestSeed = 20000;

// A file that holds the bytes until the next call, for readers that take a path.
fs::path AsFile(std::string_view bytes) {
  static const int kFile = memfd_create("input", 0);
  if (ftruncate(kFile, 0) != 0 || pwrite(kFile, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    FailInternal("cannot write the input");
  return fmt::format("/proc/self/fd/{}", kFile);
}

std::vector<std::string> FilesUnder(const fs::path& folder, std::string_view extension) {
  std::set<fs::path> paths;
  for (const fs::path& path : fs::recursive_directory_iterator(folder)) {
    if (path.extension() == extension && fs::file_size(path) < kLargestSeed) paths.insert(path);
  }
  std::vector<std::string> files;
  files.reserve(paths.size());
  for (const fs::path& path : paths) files.push_back(ReadFile(path));
  return files;
}

void CheckIfSmall(const Graph& graph) {
  constexpr double kMostFlops = 1e6;
  RequireRoomFor(Task::kCheck, graph);
  if (FlopCount(graph) < kMostFlops)
    Check(graph, Compile(graph, {.rewrite = {.backend = "onednn"}}), {.most_runs = 1});
}

std::vector<std::string> TextSeeds() {
  std::vector<std::string> texts;
  for (uint64_t seed = 0; texts.size() < 200; ++seed) {
    Random random(seed);
    std::string text = PrintGraph(GenerateGraph(RandomChoices(random)).graph);
    if (text.size() < kLargestSeed) texts.push_back(std::move(text));
  }
  return texts;
}

void ReadText(std::string_view bytes) {
  const Graph graph = ParseGraph(bytes);
  const std::string printed = PrintGraph(graph);
  if (PrintGraph(ParseGraph(printed)) != printed) FailInternal("printing lost something");
  CheckIfSmall(graph);
}

std::vector<std::string> OnnxSeeds() {
  std::vector<std::string> models = FilesUnder("equivalence_tests/testdata/onnx", ".onnx");
  for (std::string& model : FilesUnder("external/netparity_onnx", ".onnx")) {
    try {
      if (FlopCount(onnx::ImportModel(AsFile(model)).graph) < 1e6)
        models.push_back(std::move(model));
    } catch (const Error&) {
      continue;  // Most use what we refuse at once.
    }
  }
  return models;
}

// One net that fills its inputs and its weights, and then predicts; in binary and in text.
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

void ReadFlags(std::string_view bytes) {
  const cli::Words words = absl::StrSplit(bytes.substr(std::min<size_t>(bytes.size(), 1)), '\n');
  if (bytes.starts_with('s')) {
    cli::ParseShapes(words);
  } else if (bytes.starts_with('r')) {
    cli::ParseRanges(words);
  } else if (bytes.starts_with('d')) {
    cli::ParseDims(words);
  } else {
    cli::ParseBytes(words[0]);
  }
}

constexpr auto kTargets = std::to_array<Target>({
    {"text", TextSeeds, ReadText},
    {"onnx", OnnxSeeds,
     [](std::string_view bytes) { CheckIfSmall(onnx::ImportModel(AsFile(bytes)).graph); }},
    {"caffe2", Caffe2Seeds,
     [](std::string_view bytes) { caffe2::ImportModel(caffe2::Net::Parse(bytes), {}, {}); }},
    {"npy", [] { return FilesUnder("formats/npy/testdata", ".npy"); },
     [](std::string_view bytes) { ParseNpy(bytes); }},
    {"npz", [] { return FilesUnder("formats/npy/testdata", ".npz"); },
     [](std::string_view bytes) { ReadNpz(AsFile(bytes)); }},
    {"flags",
     [] {
       return std::vector<std::string>{"sx:[1,3,224,224],y:1x3\na:0:(2, 2)",
                                       "rids:[0,30521]\nx:[-1.5,2e3]", "dbatch=1,3\nn=2",
                                       "b1.5GiB"};
     },
     ReadFlags},
});

}  // namespace

std::span<const Target> Targets() { return kTargets; }

bool Accepts(const Target& target, std::string_view bytes) {
  SetMemoryLimit(30e6);
  try {
    target.read(bytes);
    return true;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInternal) throw;
    return false;
  }
}

}  // namespace netparity::fuzz
