#include "jobs/paths.h"

#include <fmt/ranges.h>

#include <ranges>

#include "check/paths/follow.h"
#include "check/search/inputs/draws.h"
#include "check/search/inputs/early.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"

namespace netparity::jobs {
namespace {

// Beyond what the first path needed, a trial may ask for so much.
constexpr double kLargestDrawnSize = 1024;
constexpr size_t kMostDrawnTurns = 64;

void LimitBy(const Path& first, Following& following) {
  following.largest_size = kLargestDrawnSize + (4 * first.LargestSize());
  following.most_turns = kMostDrawnTurns + (4 * first.turns.size());
}

Pinning PinningFor(const Request& request, Task task) {
  if (task == Task::kRun) return Pinning::kNone;
  return request.candidate_name() ? Pinning::kFragile : Pinning::kAll;
}

bool IsAllGiven(const Path& path, const ImportOptions& options) {
  return std::ranges::all_of(
      path.inputs, [&](const auto& input) { return options.input_values.contains(input.first); });
}

}  // namespace

void FollowModel(Job& job, Task task, const ImportOptions& options, const PathWish& wish,
                 const Path* limit) {
  const auto follow = [&](int kind, bool is_limited) {
    Following following = {.pinning = PinningFor(job.request, task), .forced = wish.forced};
    following.draw = [&](const Graph& graph, const NamedTensors& given, Value input) {
      InputOptions inputs = job.request.inputs;
      inputs.given = given;
      return search::DrawnEarly(graph, inputs, job.sources->assumptions, wish.inputs, kind,
                                job.sources->dimensions.Longest(job.sizes))
          .at(input.name());
    };
    if (is_limited) LimitBy(limit != nullptr ? *limit : Path(), following);
    if (is_limited && limit == nullptr) following.most_turns = 32 * kMostDrawnTurns;
    job.model = Follow(job.sources->model.blueprint, options, following, job.path);
  };
  if (limit != nullptr) {
    follow(search::kOrdinaryKind, /*is_limited=*/true);
    return;
  }

  constexpr std::array kKinds = {search::kOrdinaryKind, search::kPositiveKind, 2, 4};
  std::optional<int> fallback;
  for (const int kind : kKinds) {
    try {
      follow(kind, /*is_limited=*/options.input_values.empty());
      if (!job.path.SelectsNothing() || IsAllGiven(job.path, options)) return;
      fallback = fallback.value_or(kind);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInternal || IsAllGiven(job.path, options)) throw;
    }
  }
  try {
    follow(fallback.value_or(search::kOrdinaryKind), /*is_limited=*/false);
  } catch (const Error& error) {
    std::erase_if(job.path.inputs,
                  [&](const auto& input) { return options.input_values.contains(input.first); });
    throw Error(
        error.kind(),
        fmt::format("{}; a shape depends on the values of the input {}; give them with --inputs",
                    error.what(), fmt::join(std::views::keys(job.path.inputs), ", ")));
  }
}

void FollowCandidate(Job& job, const PathWish& wish) {
  const auto import = [&](const Blueprint& blueprint, const ImportOptions& options,
                          const CandidateSource::InputPairs& pairs) {
    const auto ours = [&](const std::string& theirs) {
      return pairs.contains(theirs) ? pairs.at(theirs) : theirs;
    };
    std::optional<NamedTensors> example;
    NamedTensors used;
    Following following = {.pinning = Pinning::kFragile, .rival = &job.path, .forced = wish.forced};
    following.draw = [&](const Graph& /*graph*/, const NamedTensors& /*placeholders*/,
                         Value input) {
      if (!example)
        example =
            search::DrawnEarly(job.model.graph, job.inputs, job.sources->assumptions, wish.inputs,
                               search::kOrdinaryKind, job.sources->dimensions.Longest(job.sizes));
      return used[ours(input.name())] = example->at(ours(input.name()));
    };
    following.most_turns = (32 * kMostDrawnTurns) + (4 * job.path.turns.size());
    Path path;
    const auto keep = [&] {
      path.inputs = std::move(used);
      job.inputs.given.insert(path.inputs.begin(), path.inputs.end());
      if (path.whole)
        path.whole = std::make_shared<const Graph>(
            Extract(ComputedNodes(*path.whole), path.whole->outputs(), pairs));
      job.candidate_path = std::move(path);
    };
    try {
      Model candidate = Follow(blueprint, options, following, path);
      keep();
      return candidate;
    } catch (const Error&) {
      // Its inputs are still the witness of the refusal.
      path.turns.clear();
      keep();
      throw;
    }
  };
  job.candidate = job.sources->candidate.value().For(job.model, &job.candidate_trace, import);
}

}  // namespace netparity::jobs
