#include "check/search/search.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "check/search/searcher.h"
#include "graph/error.h"

namespace netparity::search {
namespace {

// Each branch that a trial finds gets a search of its own, up to so many.
constexpr int kMostSearches = 12;

template <typename T>
void AddNew(const std::vector<T>& more, std::vector<T>& list) {
  for (const T& item : more) {
    if (std::ranges::count(list, item) == 0) list.push_back(item);
  }
}

void Merge(CheckResult other, CheckResult& result) {
  result.search.trials += other.search.trials;
  AddNew(other.search.sizes, result.search.sizes);
  AddNew(other.search.notes, result.search.notes);
  AddNew(other.doubts, result.doubts);
  result.findings.insert(other.blame ? result.findings.begin() : result.findings.end(),
                         other.findings.begin(), other.findings.end());
  if (other.blame) result.blame = other.blame;
}

// At other sizes too, the search keeps to those of the lead's inputs that still fit.
Rematches Following(Rematches rematches, const Lead& lead) {
  rematches.at = [along = rematches.along, inputs = lead.inputs](const Sizes& sizes) {
    return along(sizes, {inputs});
  };
  rematches.with_overrides = nullptr;
  return rematches;
}

// Checks the branch although its condition says otherwise. Gives a doubt unless that goes well.
std::optional<std::string> Force(const Branch& branch, const Lead& lead, Opponent opponent,
                                 const Rematches& rematches, CheckResult& result) {
  const std::string cure = fmt::format(
      "give inputs that take it with --inputs, or --accept {} if there are none", branch.node);
  for (const Sizes& sizes : {lead.sizes, rematches.dimensions.AllAt(1)}) {
    std::optional<Contest> contest;
    if (opponent != Opponent::kCommand && rematches.along)
      contest = rematches.along(sizes, {lead.inputs, {{branch.node, branch.condition}}});
    if (!contest || !contest->check) continue;
    Ground ground = {opponent, rematches};
    const Arena arena(*std::move(contest), ground);
    CheckResult forced;
    try {
      forced = CheckOnPath(arena.contest(), arena.OrdinaryOptions());
    } catch (const Error& error) {
      // The condition may be there to keep such inputs from the branch.
      if (error.kind() != ErrorKind::kBadInput) throw;
      continue;
    }
    if (forced.blame)
      return fmt::format(
          "no input was found that takes {}, and when it is forced the two differ at {}; {}",
          branch, fmt::join(forced.blame->site.nodes, ", "), cure);
    result.search.notes.push_back(fmt::format("no input took {}, so it was forced", branch));
    return std::nullopt;
  }
  return fmt::format("{} was not checked, for no input was found that takes it; {}", branch, cure);
}

}  // namespace

CheckResult Search(Contest first, Opponent opponent, const SearchOptions& options,
                   Rematches rematches) {
  const bool is_constant =
      std::ranges::all_of(first.model.outputs(), &Value::is_constant, &GraphOutput::value);
  // With all that decides them given, the other branches are not what the user has asked about.
  const bool is_bound = Includes(first.inputs.given, first.PathInputs());
  Branches branches;
  CheckResult result = SearchFrom(std::move(first), opponent, options, rematches, branches);
  SearchOptions lighter = options;
  for (int searches = 1; searches < kMostSearches && !result.blame; ++searches) {
    const std::optional<Lead> lead = branches.TakeLead();
    if (!lead) break;
    lighter.effort = options.effort / (1 + searches);
    if (std::optional<Contest> contest = rematches.along(lead->sizes, {lead->inputs}))
      Merge(
          SearchFrom(*std::move(contest), opponent, lighter, Following(rematches, *lead), branches),
          result);
  }
  result.search.branches = branches.Taken();
  if (result.blame) {
    result.Conclude();
    return result;
  }

  // Outputs that are constants on each path still depend on the inputs, by which path those take.
  if (is_constant && branches.paths_vary())
    std::erase_if(result.doubts,
                  [](const std::string& doubt) { return doubt.starts_with(kNoOutputDepends); });
  for (const auto& [branch, lead] : branches.Untaken()) {
    if (is_bound || options.assumptions.accepted.contains(branch.node)) continue;
    if (std::optional<std::string> doubt = Force(branch, lead, opponent, rematches, result))
      result.doubts.push_back(*std::move(doubt));
  }
  result.Conclude();
  return result;
}

}  // namespace netparity::search
