#include "check/search/contest.h"

#include <memory>

#include "check/candidates/candidates.h"
#include "check/check.h"
#include "check/numerics/bf16.h"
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

}  // namespace netparity::search
