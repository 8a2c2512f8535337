#include "check/search/branches.h"

#include "check/candidates/candidates.h"
#include "graph/analysis/extract.h"
#include "graph/error.h"

namespace netparity::search {

std::string format_as(const Branch& branch) {
  return fmt::format("the {} branch of {}{}", branch.condition ? "then" : "else",
                     branch.is_candidate ? "the candidate's " : "", branch.node);
}

void Branches::Note(const Arena& arena, const NamedTensors& inputs) {
  const Contest& contest = arena.contest();
  const Lead lead = {contest.sizes, inputs};
  bool is_new = false;
  for (const bool is_candidate : {false, true}) {
    const Path& path = is_candidate ? contest.candidate_path : contest.model_path;
    Bounds bounds = arena.MakeBounds();
    for (const Turn& turn : path.turns) {
      if (turn.kind != Question::Kind::kBranch) continue;
      const Branch branch = {is_candidate, WithoutTrips(turn.node), turn.answer.At(0) != 0};
      is_new |= taken_.emplace(branch, lead).second;
      if (may_turn_.contains(branch)) continue;
      const ValueRange range = bounds.Of(path.whole->FindOutput(turn.output).value());
      if (range.low != range.high) may_turn_.insert(branch);
    }
  }

  Tensors answers;
  for (const Turn& turn : contest.model_path.turns) answers.push_back(turn.answer);
  for (const Choice& choice : contest.model_path.choices) answers.push_back(choice.result);
  // The first is the path of the search that is under way.
  if (is_new && first_answers_) leads_.push_back(lead);
  if (!first_answers_) first_answers_ = answers;
  paths_vary_ |= answers != first_answers_;
}

std::optional<Lead> Branches::TakeLead() {
  if (leads_.empty()) return std::nullopt;
  Lead lead = std::move(leads_.front());
  leads_.pop_front();
  return lead;
}

void Branches::KeepOnlyNewSince(const Branches& earlier) {
  std::erase_if(may_turn_,
                [&](const Branch& branch) { return earlier.may_turn_.contains(branch); });
}

std::vector<std::string> Branches::Taken() const {
  std::vector<std::string> texts;
  texts.reserve(taken_.size());
  for (const auto& [branch, lead] : taken_) texts.push_back(format_as(branch));
  return texts;
}

std::map<Branch, Lead> Branches::Untaken() const {
  std::map<Branch, Lead> untaken;
  for (const Branch& branch : may_turn_) {
    const Branch other = {branch.is_candidate, branch.node, !branch.condition};
    if (!taken_.contains(other)) untaken.emplace(other, taken_.at(branch));
  }
  return untaken;
}

std::vector<std::string> NodesThatPart(const Contest& contest) {
  const auto [ours, theirs] = std::ranges::mismatch(
      contest.model_path.turns, contest.candidate_path.turns, {}, &Turn::answer, &Turn::answer);
  // A count comes of values that go on as data, so lining the graphs up has found those nodes.
  if (ours == contest.model_path.turns.end() || theirs == contest.candidate_path.turns.end() ||
      ours->kind == Question::Kind::kCount || ours->node != theirs->node ||
      ours->answer.type() != theirs->answer.type())
    return {};
  const auto deciding = [](const Path& path, const Turn& turn) {
    const Value value = path.whole->FindOutput(turn.output).value();
    return Extract(NodesBehind({value}, [](Value /*value*/) { return false; }), {{"", value}});
  };
  const std::optional<Blame> parting =
      FindParting(deciding(contest.model_path, *ours), deciding(contest.candidate_path, *theirs),
                  contest.PathInputs());
  std::vector<std::string> nodes = parting ? parting->site.nodes : std::vector<std::string>();
  nodes.push_back(ours->node);
  return nodes;
}

}  // namespace netparity::search
