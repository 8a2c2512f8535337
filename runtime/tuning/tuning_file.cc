#include "runtime/tuning/tuning_file.h"

#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>

#include "formats/file.h"
#include "graph/error.h"
#include "runtime/threads.h"

namespace netparity {

namespace {

using Json = nlohmann::json;

constexpr std::string_view kFormat = "netparity tuning";

// Throws unless it is a whole tuning file that this version reads.
Json Read(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path))
    return {{"format", kFormat}, {"version", kTuningFileVersion}, {"machines", Json::object()}};
  constexpr int kDeepest = 8;
  try {
    Json file = Json::parse(ReadFile(path), [](int depth, Json::parse_event_t /*event*/,
                                               Json& /*value*/) { return depth < kDeepest; });
    Require(file.at("format") == kFormat, "{} is no tuning file", path.string());
    Require(file.at("version") == kTuningFileVersion,
            "{} is of version {}, and this netparity reads version {}", path.string(),
            file["version"].dump(), kTuningFileVersion);
    for (const auto& [name, machine] : file.at("machines").get<Json::object_t>()) {
      machine.at("kernels").get<std::string>();
      machine.at("milliseconds").get<Tuning>();
    }
    return file;
  } catch (const Json::exception&) {
    Fail("{} is damaged, or is no tuning file", path.string());
  }
}

}  // namespace

std::string ProcessorName() {
  std::ifstream info("/proc/cpuinfo");
  std::map<std::string, std::string> fields;
  for (std::string line; std::getline(info, line) && !line.empty();) {
    const size_t colon = line.find(": ");
    if (colon != std::string::npos)
      fields.emplace(line.substr(0, line.find('\t')), line.substr(colon + 2));
  }
  if (!fields.contains("model name")) return "unknown";
  // Virtual machines give one name to several generations.
  return fmt::format("{} (family {}, model {})", fields["model name"], fields["cpu family"],
                     fields["model"]);
}

TuningFile::TuningFile(std::filesystem::path path, const Backend& backend)
    : path_(std::move(path)),
      machine_(fmt::format("{}; {}; {}; {} threads", ProcessorName(), backend.name(),
                           backend.InstructionSet(), GrantedThreadCount())),
      kernels_(backend.KernelVersion()) {
  try {
    const Json machine = Read(path_)["machines"][machine_];
    if (machine.is_null()) return;
    if (machine["kernels"] == kernels_) {
      tuning_ = machine["milliseconds"].get<Tuning>();
    } else {
      notes_.push_back(
          fmt::format("{} was measured with other kernels, and is ignored", path_.string()));
    }
  } catch (const std::exception& error) {
    notes_.push_back(
        fmt::format("{}, so it is ignored; remove it to keep new measurements", error.what()));
  }
}

void TuningFile::Add(const Tuning& measured) {
  if (measured.empty()) return;
  // A kind of node has other choices in bf16, whose times stand beside those of float32.
  for (const auto& [kind, times] : measured) {
    for (const auto& [choice, time] : times) tuning_[kind][choice] = time;
  }
  try {
    const FolderLock lock(
        std::filesystem::weakly_canonical(std::filesystem::absolute(path_)).parent_path());
    Json file = Read(path_);
    Json& machine = file["machines"][machine_];
    if (machine["kernels"] != kernels_) machine = {{"kernels", kernels_}};
    for (const auto& [kind, times] : measured) machine["milliseconds"][kind].update(Json(times));
    WriteFile(path_, file.dump(2) + "\n");
  } catch (const std::exception& error) {
    notes_.push_back(fmt::format("the measurements are not kept: {}", error.what()));
  }
}

}  // namespace netparity
