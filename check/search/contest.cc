#include "check/search/contest.h"

#include <memory>

#include "check/candidates/candidates.h"
#include "check/check.h"
#include "check/numerics/bf16.h"
#include "graph/error.h"
#include "runtime/context.h"

namespace netparity::search {
namespace {

using Compiler = std::function<std::shared_ptr<const Plan>()>;

// It compiles, and takes memory, only once it is called.
Runner RunnerOf(const Compiler& compile) {
  return
      [compile, context = std::make_shared<std::optional<Context>>()](const NamedTensors& inputs) {
        if (!*context) context->emplace(compile());
        return (*context)->Run(inputs);
      };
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

NamedTensors Contest::PathInputs() const {
  NamedTensors both = model_path.inputs;
  both.insert(candidate_path.inputs.begin(), candidate_path.inputs.end());
  return both;
}

CheckResult CheckOnPath(const Contest& contest, const InputOptions& inputs) {
  CheckResult result = contest.check(inputs);
  if (!contest.has_path()) return result;
  std::erase_if(result.outputs, [](const OutputResult& output) {
    return output.name.starts_with(kDecidingOutput);
  });
  if (result.blame && contest.candidate_path.may_have_flipped) {
    result.doubts.push_back(
        fmt::format("the two differ at {}, but a near-tie before it may rightly go either way; "
                    "give inputs that have none with --inputs",
                    result.blame->site.value));
    result.blame.reset();
  }
  if (contest.model_path.SelectsNothing()) {
    result.doubts.emplace_back(
        "nothing was selected, so what follows the selection was not checked; give inputs that "
        "select "
        "something with --inputs");
  }
  result.Conclude();
  return result;
}

}  // namespace netparity::search
