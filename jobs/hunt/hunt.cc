#include "jobs/hunt/hunt.h"

#include <algorithm>
#include <chrono>

#include "check/generator/onnx/generator.h"
#include "formats/file.h"
#include "graph/error.h"
#include "jobs/cases.h"
#include "jobs/hunt/causes.h"
#include "jobs/trial.h"

namespace netparity::jobs {
namespace {

namespace fs = std::filesystem;
using Finding = FuzzTally::Finding;

// An earlier hunt's journal is the only record of what its cases have in common.
void SetAside(const fs::path& file) {
  for (int number = 1;; ++number) {
    const fs::path copy = fmt::format("{}.{}", file.string(), number);
    if (fs::exists(copy)) continue;
    fs::rename(file, copy);
    return;
  }
}

class Hunter {
 public:
  Hunter(const Request& request, const FuzzOptions& graphs, const HuntOptions& options)
      : request_(request), graphs_(graphs), known_(ReadKnown(options.known)) {
    request_.model = scratch_.path() / "model.onnx";
    request_.begin_progress = Request().begin_progress;
    Journal::Part part = {
        .tool = request.candidate_name().value_or(request.compile.rewrite.backend),
        .seed = request.inputs.seed,
        .shards = graphs.shards,
        .shard = graphs.shard,
        .next = graphs.shard};
    journal_.parts = {part};
    const fs::path file = graphs.folder / kJournalName;
    if (!fs::exists(file)) return;
    if (!options.resumes) {
      SetAside(file);
      return;
    }
    const Journal earlier = ReadJournal(graphs.folder);
    if (earlier.parts.size() == 1) part.next = earlier.parts[0].next;
    Require(earlier.parts == std::vector{part},
            "{} holds a hunt with another command, seed or shard; give -o another folder",
            graphs.folder.string());
    journal_ = earlier;
    for (Finding& finding : journal_.tally.failures) finding.is_known = IsAmong(finding, known_);
  }

  Journal& journal() { return journal_; }

  // Gives whether a case was saved.
  bool Try(int64_t index) {
    FuzzTally& tally = journal_.tally;
    const std::string graph = fmt::format("graph {}", index);
    // A runtime refuses many operators, and one of those is enough to waste a model.
    GenerateOnnxModel(request_.inputs.seed, index, request_.other_runtime() != nullptr ? 2 : 4,
                      request_.model);
    Trial trial;
    try {
      trial = TryModel(request_, 1);
    } catch (const Error& error) {
      ++tally.unsupported;
      Note(graph, {error.what()});
      return false;
    }
    if (trial.failure) return Record(index, graph, trial);
    ++(trial.verdict == Verdict::kEquivalent ? tally.equivalent : tally.inconclusive);
    if (trial.verdict != Verdict::kEquivalent) Note(graph, trial.reasons);
    return false;
  }

 private:
  void Note(const std::string& graph, const std::vector<std::string>& reasons) {
    constexpr size_t kMostDoubts = 100;
    if (journal_.tally.doubts.size() < kMostDoubts) journal_.tally.doubts[graph] = reasons;
  }

  bool Record(int64_t index, const std::string& graph, const Trial& trial) {
    Finding finding = {.graph = graph,
                       .folder = graphs_.folder / fmt::format("{}-{}", request_.inputs.seed, index),
                       .failure = trial.failure.value(),
                       .tool = journal_.parts[0].tool};
    const TemporaryFolder reduced;
    std::optional<Reduction> reduction;
    // An error that has been seen before is not worth reducing again.
    if (!IsAmong(finding, journal_.tally.failures)) {
      try {
        reduction = ReduceTrial(request_, trial, reduced.path());
        if (!reduction) finding.unreduced_because = "it did not fail again";
      } catch (const Error& error) {
        finding.unreduced_because = error.what();
      }
    }
    if (reduction) {
      finding.failure = reduction->failure;
      finding.operators = reduction->operators;
      finding.passes = reduction->passes;
      finding.trait = TraitOf(*reduction);
    }
    finding.is_known = IsAmong(finding, known_);
    const size_t count = journal_.tally.failures.size();
    if (AddFinding(finding, journal_.tally) == nullptr) return false;
    if (reduction) SaveCase(request_, *reduction, reduced.path(), finding.folder);
    WriteFile(fs::path(finding.folder) / "whole" / "model.onnx", ReadFile(request_.model));
    if (journal_.tally.failures.size() > count) graphs_.on_finding(finding);
    return true;
  }

  TemporaryFolder scratch_;
  Request request_;
  FuzzOptions graphs_;
  std::vector<Finding> known_;
  Journal journal_;
};

// A command that cannot start, say.
bool OnlyCrashes(const FuzzTally& tally) {
  constexpr int kEnough = 20;
  return tally.equivalent + tally.inconclusive == 0 && tally.FailureCount() >= kEnough &&
         std::ranges::all_of(tally.failures, [](const Finding& finding) {
           return finding.failure.symptom == Symptom::kCrash;
         });
}

}  // namespace

Journal Hunt(const Request& request, const FuzzOptions& graphs, const HuntOptions& options) {
  constexpr double kSecondsBetweenSaves = 2;
  Require(graphs.shard < graphs.shards && graphs.shards <= graphs.count,
          "--shard must be below --shards, which can be no more than --count");
  RequireAnyModelRuns(request, "fuzz");
  Hunter hunter(request, graphs, options);
  Journal& journal = hunter.journal();
  const auto seconds = [start = std::chrono::steady_clock::now()] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  double saved_at = 0;
  const auto save = [&] {
    WriteJournal(journal, graphs.folder);
    options.on_save(journal);
    saved_at = seconds();
  };
  save();
  const Progress progress = request.begin_progress();
  for (int64_t& next = journal.parts[0].next; next < graphs.count;) {
    if (OnlyCrashes(journal.tally) || (options.seconds && seconds() > *options.seconds)) {
      journal.tally.stopped_before = next;
      break;
    }
    progress("checking graphs",
             std::max(static_cast<double>(next) / static_cast<double>(graphs.count),
                      options.seconds ? seconds() / *options.seconds : 0));
    const bool has_new_case = hunter.Try(next);
    next += graphs.shards;
    if (has_new_case || seconds() > saved_at + kSecondsBetweenSaves) save();
  }
  save();
  return journal;
}

std::vector<Finding> ReadKnown(const std::vector<std::string>& paths) {
  std::vector<Finding> known;
  for (const std::string& path : paths)
    std::ranges::copy(ReadJournal(path).tally.failures, std::back_inserter(known));
  return known;
}

bool IsAmong(const Finding& finding, const std::vector<Finding>& known) {
  return std::ranges::any_of(known,
                             [&](const Finding& other) { return HaveSameCause(finding, other); });
}

}  // namespace netparity::jobs
