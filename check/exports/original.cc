#include "check/exports/original.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "formats/file.h"
#include "formats/npy/collections.h"
#include "formats/npy/npy.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

using Json = nlohmann::json;

// Retries a call that a signal has interrupted.
template <typename Call>
size_t Transferred(const Call& call) {
  ssize_t count = call();
  while (count < 0 && errno == EINTR) count = call();
  if (count <= 0) FailInternal("the process that runs the module no longer answers");
  return count;
}

Json Ask(int socket, const Json& question) {
  const std::string line = question.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
  for (std::string_view rest = line; !rest.empty();)
    rest.remove_prefix(
        Transferred([&] { return send(socket, rest.data(), rest.size(), MSG_NOSIGNAL); }));
  std::string answer;
  std::array<char, 4096> part;
  while (!answer.ends_with('\n'))
    answer.append(part.data(),
                  Transferred([&] { return recv(socket, part.data(), part.size(), 0); }));
  return Json::parse(answer);
}

// A message names the file of each array. These need not last, so they are not synced to the disk.
Json Saved(const NamedTensors& tensors, const std::filesystem::path& prefix) {
  Json files = Json::object();
  for (const auto& [name, value] : tensors) {
    const std::string path = fmt::format("{}_{}.npy", prefix.string(), files.size());
    Require(!(std::ofstream(path, std::ios::binary) << SerializeNpy(value)).flush().fail(),
            "{} cannot be written; make room there, or set TMPDIR", path);
    files[name] = path;
  }
  return files;
}

NamedTensors Loaded(const Json& files) {
  NamedTensors tensors;
  for (const auto& [name, file] : files.items())
    tensors.emplace(name, ReadNpyFile(file.get<std::string>()).second);
  return tensors;
}

// The norm, and four sums with fixed and irregular weights. python/netparity/_exports/sketches.py
// computes the same.
std::array<double, 5> SketchOf(const Tensor& tensor) {
  // Masks are filled with the least number of whichever type is at hand.
  constexpr double kMaskFill = 1e30;
  const Tensor wide = tensor.ConvertedTo(DType::kF64);
  std::array<double, 5> sketch = {};
  for (uint64_t i = 0; double value : wide.values<double>()) {
    if (!(std::abs(value) < kMaskFill)) value = std::isnan(value) ? 3 : std::copysign(1, value);
    const double weight = static_cast<double>(((i + 1) * (i + 1) * 0x9E3779B97F4A7C15) >> 40);
    sketch[0] += value * value;
    sketch.at(1 + (i++ % 4)) += value * ((weight / 0x1p23) - 1);
  }
  sketch[0] = std::sqrt(sketch[0]);
  return sketch;
}

Json ValueJson(Value value, const Tensor& tensor) {
  return {{"id", value.id()},
          {"shape", tensor.shape()},
          {"is_float", IsFloat(tensor.dtype())},
          {"sketch", SketchOf(tensor)}};
}

// Each computed node with what it reads and gives, up to one that fails.
Json RunJson(const Original::Showing& showing, const std::filesystem::path& prefix) {
  const Graph& file = *showing.file;
  const NamedTensors& inputs = showing.inputs;
  Json run = {
      {"inputs", Saved(inputs, prefix)}, {"nodes", Json::array()}, {"outputs", Json::object()}};
  for (const auto& [name, value] : file.outputs()) run["outputs"][name] = value.id();
  run["shapes"] = Json::array();
  for (const TracedNode& node : *showing.trace) {
    if (node.outputs.empty()) {
      run["failed"] = node.name;
    } else if (!node.is_folded()) {
      run["shapes"].push_back(Json::array({node.name, node.outputs[0].type.shape}));
    }
  }
  const auto note = [&](const Node& node, const Tensors& operands) {
    Json& entry = run["nodes"].emplace_back(
        Json{{"name", node.sources().back()}, {"reads", Json::array()}, {"gives", Json::array()}});
    for (const Value input : node.inputs()) entry["reads"].push_back(input.id());
    Tensors results = EvaluateOp(node.op(), operands, Precision::kFloat64);
    for (const Value output : node.outputs())
      entry["gives"].push_back(ValueJson(output, results[output.index()]));
    return results;
  };
  try {
    EvaluateWith(file, inputs, Precision::kFloat64, note);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kUnsupported || run["nodes"].empty()) throw;
    run["failed"] = run["nodes"].back()["name"];
    run["error"] = error.what();
  }
  return run;
}

}  // namespace

Original::Original(int socket) : socket_(socket) {
  const Json answer = Ask(socket_, {{"ask", "describe"}});
  description_ = {answer.at("name"), answer.at("repeat"), answer.at("parameters"),
                  answer.at("missing_outputs"), answer.at("sizes")};
}

std::optional<NamedTensors> Original::Run(const NamedTensors& inputs, bool exact) const {
  const TemporaryFolder folder;
  const Json answer = Ask(socket_, {{"ask", "run"},
                                    {"exact", exact},
                                    {"inputs", Saved(inputs, folder.path() / "inputs")},
                                    {"folder", folder.path()}});
  return answer.is_null() ? std::nullopt : std::optional(Loaded(answer));
}

std::vector<search::Suggestion> Original::Suggest() const {
  const TemporaryFolder folder;
  std::vector<search::Suggestion> suggestions;
  for (const Json& entry : Ask(socket_, {{"ask", "suggest"}, {"folder", folder.path()}}))
    suggestions.push_back({Loaded(entry.at("inputs")), entry.at("aim")});
  return suggestions;
}

void Original::Place(const Showing& witness, const Showing& usual, Blame& blame) const {
  const TemporaryFolder folder;
  const Json run = RunJson(witness, folder.path() / "witness");
  if (run.contains("error")) blame.detail += ": " + run["error"].get<std::string>();

  const Json answer = Ask(socket_, {{"ask", "place"},
                                    {"output", blame.site.value},
                                    {"witness", run},
                                    {"usual", RunJson(usual, folder.path() / "usual")}});
  if (!answer.at("nodes").empty()) blame.site.nodes = answer.at("nodes");
  blame.submodule = answer.at("submodule");
  blame.line = answer.at("line");
}

void Original::Conclude(CheckResult& result) const {
  const Json answer = Ask(socket_, {{"ask", "conclude"}});
  for (const Json& note : answer.at("notes")) result.search.notes.push_back(note);
  for (const Json& doubt : answer.at("doubts")) result.doubts.push_back(doubt);
  result.Conclude();
}

}  // namespace netparity
