#include "check/search/contest.h"

#include <memory>

#include "check/candidates/candidates.h"
#include "check/check.h"
#include "check/numerics/bf16.h"
#include "graph/error.h"
#include "runtime/context.h"

namespace netparity::search {
namespace {

constexpr std::string_view kNearTie = "the two differ at";
constexpr std::string_view kNoSelection = "nothing was selected";

using Compiler = std::function<std::shared_ptr<const Plan>()>;

// It compiles, and takes memory, only once it is called.
Runner RunnerOf(const Compiler& compile) {
  return
      [compile, context = std::make_shared<std::optional<Context>>()](const NamedTensors& inputs) {
        if (!*context) context->emplace(compile());
        return (*context)->Run(inputs);
      };
}

// Drawn boxes seldom overlap much, and no gradient leads there.
const Choice* WithOtherThreshold(const Contest& contest) {
  for (const Choice& ours : contest.model_path.choices) {
    if (!ours.node().Is<Suppress>()) continue;
    std::optional<bool> is_kept;
    for (const Choice& theirs : contest.candidate_path.choices) {
      if (theirs.node().Is<Suppress>())
        is_kept = is_kept == true || theirs.operands[2] == ours.operands[2];
    }
    if (is_kept == false) return &ours;
  }
  return nullptr;
}

CheckOptions On(CheckOptions options, const InputOptions& inputs) {
  options.inputs = inputs;
  return options;
}

}  // namespace

Contest OwnContest(const Graph& model, const std::shared_ptr<const Plan>& plan,
                   const CheckOptions& options) {
  const auto kept = std::make_shared<const Graph>(model.Clone());
  return {
      .model = model.Clone(),
      .inputs = options.inputs,
      .candidate = plan->graph.Clone(),
      // Rounding to bfloat16 would hide all but the grossest fault, so only rewrites are tried.
      .run = RoundedStepCount(*plan) > 0 ? nullptr : RunnerOf([plan] { return plan; }),
      .check = [=](const InputOptions& inputs) { return Check(*kept, plan, On(options, inputs)); }};
}

Contest FileContest(const Graph& model, const Graph& candidate, const Compiler& compile,
                    bool runs_on_reference, const CheckOptions& options) {
  const auto ours = std::make_shared<const Graph>(model.Clone());
  const auto theirs = std::make_shared<const Graph>(candidate.Clone());
  return {.model = model.Clone(),
          .inputs = options.inputs,
          .candidate = candidate.Clone(),
          .run = runs_on_reference ? nullptr : RunnerOf(compile),
          .check = [=](const InputOptions& inputs) {
            return CheckGraph(*ours, *theirs, compile(), On(options, inputs));
          }};
}

bool Contest::MayBeFlip(const std::string& output) const {
  const auto is_sure = [&](const Path& path) {
    return path.inputs.empty() || path.sure_outputs.contains(output);
  };
  return candidate_path.may_have_flipped && !(is_sure(model_path) && is_sure(candidate_path));
}

NamedTensors Contest::PathInputs() const {
  NamedTensors both = model_path.inputs;
  both.insert(candidate_path.inputs.begin(), candidate_path.inputs.end());
  return both;
}

bool IsDoubtOfPath(std::string_view doubt) {
  return doubt.starts_with(kNearTie) || doubt.starts_with(kNoSelection);
}

CheckResult CheckOnPath(const Contest& contest, const InputOptions& inputs) {
  CheckResult result = contest.check(inputs);
  if (!contest.has_path()) return result;
  std::erase_if(result.outputs, [](const OutputResult& output) {
    return output.name.starts_with(kDecidingOutput);
  });
  if (result.blame && contest.MayBeFlip(result.blame->site.value)) {
    result.doubts.push_back(
        fmt::format("{} {}, but a near-tie before it may rightly go either way; "
                    "give inputs that have none with --inputs",
                    kNearTie, result.blame->site.value));
    result.blame.reset();
  }
  if (const Choice* choice = result.blame ? nullptr : WithOtherThreshold(contest)) {
    result.doubts.push_back(
        fmt::format("the candidate has another threshold at {}, and no boxes that were tried "
                    "overlap by a share between the two; give some with --inputs",
                    choice->node().sources().back()));
  }
  if (contest.model_path.SelectsNothing()) {
    result.doubts.push_back(
        fmt::format("{}, so what follows the selection was not checked; give inputs that select "
                    "something with --inputs",
                    kNoSelection));
  }
  result.Conclude();
  return result;
}

}  // namespace netparity::search
