#include "jobs/hunt/journal.h"

#include <nlohmann/json.hpp>

#include "formats/file.h"
#include "graph/error.h"

namespace netparity::jobs {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* kFormat = "netparity hunt";
constexpr int kVersion = 1;

Symptom SymptomNamed(const std::string& name) {
  using enum Symptom;
  for (const Symptom symptom : {kValues, kDeclaration, kRefusal, kCrash}) {
    if (format_as(symptom) == name) return symptom;
  }
  Fail("{:?} is no symptom", name);
}

int Count(const Json& json) {
  constexpr double kMost = 1e9;
  Require(json.is_number_integer() && json >= 0 && json <= kMost, "a count is out of range");
  return json;
}

Journal FromHunt(const Json& json, const fs::path& folder) {
  Require(json.at("version") == kVersion, "it is of a later version; update netparity");
  Journal journal = {.tally = {.equivalent = Count(json.at("equivalent")),
                               .inconclusive = Count(json.at("inconclusive")),
                               .unsupported = Count(json.at("unsupported"))}};
  for (const Json& part : json.at("parts")) {
    journal.parts.push_back({part.at("tool"), part.at("model"), part.at("seed"),
                             Count(part.at("shards")), Count(part.at("shard")),
                             Count(part.at("next"))});
  }
  for (const Json& entry : json.at("findings")) {
    const fs::path name = entry.at("case").get<std::string>();
    Require(name == name.filename() && name != ".." && name != "." && !name.empty(),
            "the case {:?} is not a name", name.string());
    // Not within the braces below, where GCC 15 destroys it twice if a later field throws.
    const Failure failure = {entry.at("kind"), entry.at("reasons"), entry.at("nodes"),
                             SymptomNamed(entry.at("symptom"))};
    FuzzTally::Finding& finding = journal.tally.failures.emplace_back();
    finding = {.graph = entry.at("graph"),
               .folder = folder / name,
               .failure = failure,
               .operators = entry.at("operators"),
               .repeats = Count(entry.at("repeats")),
               .tool = entry.at("tool"),
               .passes = entry.at("passes"),
               .trait = entry.at("trait"),
               .is_known = entry.at("known")};
    Require(!finding.failure.reasons.empty(), "a finding has no reasons");
  }
  return journal;
}

Journal FromCheck(const Json& json, const fs::path& folder) {
  const std::string model = json.at("model");
  const std::string tool = json.value("candidate", json.value("backend", ""));
  Journal journal = {.parts = {{tool, model}}};
  const std::string verdict = json.value("verdict", "");
  journal.tally.equivalent = static_cast<int>(verdict == "equivalent");
  journal.tally.inconclusive = static_cast<int>(verdict == "inconclusive");
  FuzzTally::Finding finding = {.graph = model, .folder = folder, .tool = tool};
  if (json.contains("error")) {
    finding.failure = {"error", {json.at("error").get<std::string>()}};
    journal.tally.failures.push_back(finding);
  }
  for (const Json& entry : json.value("findings", Json::array())) {
    if (entry.at("accepted")) continue;
    const std::string name = entry.at("name");
    finding.failure = {
        entry.at("culprit"),
        {json.at("reasons").at(0).get<std::string>(), entry.at("detail").get<std::string>()},
        entry.at("nodes"),
        SymptomNamed(entry.value("symptom", "values"))};
    finding.operators = entry.at("operators");
    finding.passes.assign(name.empty() ? 0 : 1, name);
    journal.tally.failures.push_back(finding);
  }
  return journal;
}

}  // namespace

Journal ReadJournal(const fs::path& path) {
  constexpr size_t kMostBytes = 64 << 20;
  const fs::path file = fs::is_directory(path) ? path / kJournalName : path;
  const std::string text = ReadFile(file, kMostBytes + 1);
  return WithContext(file.string(), [&] {
    Require(text.size() <= kMostBytes, "it is over 64 MiB, and so is no hunt's journal");
    const auto watch = [](int depth, Json::parse_event_t /*event*/, const Json& /*parsed*/) {
      constexpr int kDeepest = 16;
      Require(depth <= kDeepest, "it is nested too deeply");
      return true;
    };
    try {
      const Json json = Json::parse(text, watch);
      if (json.value("format", "") == kFormat) return FromHunt(json, file.parent_path());
      Require(json.contains("verdict") || json.contains("error"),
              "it is neither the {} of a hunt nor the report of a check", kJournalName);
      return FromCheck(json, file.parent_path());
    } catch (const Json::exception& error) {
      Fail("it is damaged, or is not the {} of a hunt: {}", kJournalName, error.what());
    }
  });
}

void WriteJournal(const Journal& journal, const fs::path& folder) {
  const FuzzTally& tally = journal.tally;
  Json json = {{"format", kFormat},
               {"version", kVersion},
               {"equivalent", tally.equivalent},
               {"inconclusive", tally.inconclusive},
               {"unsupported", tally.unsupported},
               {"parts", Json::array()},
               {"findings", Json::array()}};
  for (const Journal::Part& part : journal.parts) {
    json["parts"].push_back({{"tool", part.tool},
                             {"model", part.model},
                             {"seed", part.seed},
                             {"shards", part.shards},
                             {"shard", part.shard},
                             {"next", part.next}});
  }
  for (const FuzzTally::Finding& finding : tally.failures) {
    json["findings"].push_back({{"case", fs::path(finding.folder).filename().string()},
                                {"graph", finding.graph},
                                {"tool", finding.tool},
                                {"symptom", format_as(finding.failure.symptom)},
                                {"kind", finding.failure.kind},
                                {"operators", finding.operators},
                                {"passes", finding.passes},
                                {"trait", finding.trait},
                                {"repeats", finding.repeats},
                                {"known", finding.is_known},
                                {"nodes", finding.failure.nodes},
                                {"reasons", finding.failure.reasons}});
  }
  WriteFile(folder / kJournalName,
            json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + "\n");
}

}  // namespace netparity::jobs
