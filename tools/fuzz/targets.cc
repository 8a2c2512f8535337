#include "tools/fuzz/targets.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "check/check.h"
#include "check/memory_need.h"
#include "check/search/inputs/assumptions.h"
#include "formats/caffe2/import.h"
#include "formats/npy/collections.h"
#include "formats/npy/npy.h"
#include "formats/onnx/import.h"
#include "graph/analysis/cost.h"
#include "graph/error.h"
#include "graph/support/limits.h"
#include "graph/text/text.h"
#include "jobs/hunt/journal.h"
#include "tools/cli/flags.h"
#include "tools/fuzz/memory_file.h"
#include "tools/fuzz/seeds.h"

namespace netparity::fuzz {

namespace {

void CheckIfSmall(const Graph& graph) {
  constexpr double kMostFlops = 1e6;
  RequireRoomFor(Task::kCheck, graph);
  if (FlopCount(graph) < kMostFlops)
    Check(graph, Compile(graph, {.rewrite = {.backend = "onednn"}}), {.most_runs = 1});
}

void ReadText(std::string_view bytes) {
  const Graph graph = ParseGraph(bytes);
  const std::string printed = PrintGraph(graph);
  if (PrintGraph(ParseGraph(printed)) != printed) FailInternal("printing lost something");
  CheckIfSmall(graph);
}

void ReadOnnx(std::string_view bytes) { CheckIfSmall(onnx::ImportModel(AsFile(bytes)).graph); }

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
    {"onnx", OnnxSeeds, ReadOnnx},
    {"onnx_text", OnnxTextSeeds, ReadOnnx},
    {"caffe2", Caffe2Seeds,
     [](std::string_view bytes) { caffe2::ImportModel(caffe2::Net::Parse(bytes), {}, {}); }},
    {"npy", NpySeeds, [](std::string_view bytes) { ParseNpy(bytes); }},
    {"npz", NpzSeeds, [](std::string_view bytes) { ReadNpz(AsFile(bytes)); }},
    {"flags", FlagSeeds, ReadFlags},
    {"assumptions", AssumptionSeeds,
     [](std::string_view bytes) { search::Assumptions().AddJson(bytes); }},
    {"journal", JournalSeeds, [](std::string_view bytes) { jobs::ReadJournal(AsFile(bytes)); }},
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
