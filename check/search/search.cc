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

// Searches branches that no input takes, as if their conditions said otherwise.
class Forcer {
 public:
  Forcer(Opponent opponent, SearchOptions options, const Rematches& rematches, CheckResult& result)
      : opponent_(opponent),
        options_(std::move(options)),
        rematches_(&rematches),
        result_(&result) {
    options_.effort /= 4;
    options_.words_conditions = false;
  }

  // Adds a note or a doubt for each of them, and for those that lie within them.
  // NOLINTNEXTLINE(misc-no-recursion): each level forces one more of the model's nodes.
  void ForceUntaken(const Branches& branches, const ByName<bool>& forced = {}) {
    for (const auto& [branch, lead] : branches.Untaken()) {
      if (forced.contains(branch.node) || options_.assumptions.accepted.contains(branch.node) ||
          !tried_.insert(branch).second)
        continue;
      ByName<bool> further = forced;
      further.emplace(branch.node, branch.condition);
      Branches within = branches;
      const std::optional<CheckResult> found = SearchForced(lead, further, within);
      if (const std::optional<std::string> doubt = Doubt(branch, found)) {
        result_->doubts.push_back(fmt::format(
            "{}; give inputs that take it with --inputs, or --accept {} if there are none", *doubt,
            branch.node));
      } else {
        result_->search.notes.push_back(fmt::format("no input took {}, so it was forced", branch));
        within.KeepOnlyNewSince(branches);
        ForceUntaken(within, further);
      }
    }
  }

 private:
  std::optional<CheckResult> SearchForced(const Lead& lead, const ByName<bool>& forced,
                                          Branches& within) const {
    if (opponent_ == Opponent::kCommand || opponent_ == Opponent::kOriginal || !rematches_->along)
      return std::nullopt;
    const Rematches alike = {.dimensions = rematches_->dimensions,
                             .along = [&](const Sizes& sizes, const PathWish& wish) {
                               return rematches_->along(sizes, {wish.inputs, forced});
                             }};
    for (const Sizes& sizes : {lead.sizes, rematches_->dimensions.AllAt(1)}) {
      std::optional<Contest> contest = alike.along(sizes, {lead.inputs});
      if (!contest || !contest->check) continue;
      try {
        return SearchFrom(*std::move(contest), opponent_, options_, alike, within);
      } catch (const Error& error) {
        // The condition may be there to keep such inputs from the branch.
        if (error.kind() != ErrorKind::kBadInput) throw;
      }
    }
    return std::nullopt;
  }

  static std::optional<std::string> Doubt(const Branch& branch,
                                          const std::optional<CheckResult>& found) {
    if (found && found->blame)
      return fmt::format(
          "no input was found that takes {}, and when it is forced the two differ at {}", branch,
          fmt::join(found->blame->site.nodes, ", "));
    // A branch may well give a constant, so other doubts do not count.
    if (found && std::ranges::none_of(found->doubts, IsDoubtOfPath)) return std::nullopt;
    return fmt::format("{} was not checked, for no input was found that takes it", branch);
  }

  Opponent opponent_;
  SearchOptions options_;
  const Rematches* rematches_;
  CheckResult* result_;
  std::set<Branch> tried_;
};

}  // namespace

CheckResult Search(Contest first, Opponent opponent, const SearchOptions& options,
                   const Rematches& rematches) {
  const bool is_constant =
      std::ranges::all_of(first.model.outputs(), &Value::is_constant, &GraphOutput::value);
  // With all that decides them given, the other branches are not what the user has asked about.
  const bool is_bound = Includes(first.inputs.given, first.PathInputs());
  const Sizes sizes = first.sizes;
  Branches branches;
  CheckResult result = SearchFrom(std::move(first), opponent, options, rematches, branches);
  SearchOptions lighter = options;
  for (const PathWish& form : rematches.other_forms) {
    if (std::optional<Contest> contest = result.blame ? std::nullopt : rematches.along(sizes, form))
      Merge(SearchFrom(*std::move(contest), opponent, options, {.dimensions = rematches.dimensions},
                       branches),
            result);
  }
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
  if (!is_bound) Forcer(opponent, options, rematches, result).ForceUntaken(branches);
  result.Conclude();
  return result;
}

}  // namespace netparity::search
