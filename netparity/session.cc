#include "netparity/session.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "models/load.h"
#include "runtime/session/context_pool.h"
#include "runtime/session/plan_cache.h"
#include "runtime/threads.h"
#include "runtime/tuning/tuning_file.h"

namespace netparity {
namespace {

Tuning ReadTuning(const std::string& path, const CompileOptions& options) {
  Require(std::filesystem::exists(path),
          "{}: there is no such tuning file; `netparity bench --tune --tuning-file` writes one",
          path);
  Tuning tuning;
  OnThreads(options.threads.value(),
            [&] { tuning = TuningFile(path, FindBackend(options.rewrite.backend)).tuning(); });
  return tuning;
}

KernelChooser Without(std::vector<std::string> disabled, KernelChooser choose) {
  return [disabled = std::move(disabled), choose = std::move(choose)](
             const Node& node, std::span<const Operand> operands,
             std::span<const KernelChoice> choices) -> size_t {
    std::vector<KernelChoice> left;
    std::ranges::copy_if(choices, std::back_inserter(left), [&](const KernelChoice& choice) {
      return std::ranges::count(disabled, choice.name) == 0;
    });
    if (left.empty()) return 0;
    const std::string& name = left[choose ? choose(node, operands, left) : 0].name;
    return std::ranges::find(choices, name, &KernelChoice::name) - choices.begin();
  };
}

CompileOptions ToCompileOptions(const SessionOptions& given) {
  Require(given.threads.value_or(1) >= 1, "the thread count must be at least 1, got {}",
          given.threads.value_or(1));
  Require(given.most_plans >= 1, "a session must keep at least one plan");
  CompileOptions options = {.rewrite = {"onednn", given.passes, given.disabled_passes},
                            .allow_fallback = false,
                            .kernels = {given.bf16 ? Arithmetic::kBf16 : Arithmetic::kF32},
                            .threads = given.threads ? *given.threads : DefaultThreadCount()};
  // An unknown pass is refused before the model is read.
  ChoosePasses(options.rewrite);
  if (given.tuning_file)
    options.kernels.choose = ChooseFastest(ReadTuning(*given.tuning_file, options));
  if (!given.disabled_kernels.empty())
    options.kernels.choose = Without(given.disabled_kernels, options.kernels.choose);
  return options;
}

}  // namespace

struct Session::State {
  State(Blueprint blueprint, const CompileOptions& options, size_t most_plans)
      : plans(std::move(blueprint), options, most_plans,
              std::bind_front(&ContextPool::Run, &contexts)) {}

  ContextPool contexts;
  PlanCache plans;
};

Session::Session(const std::string& model, const SessionOptions& options) {
  const CompileOptions compile = ToCompileOptions(options);
  state_ = std::make_shared<State>(LoadSource(model, options.init, Weights::kReleasable).blueprint,
                                   compile, options.most_plans);
}

NamedTensors Session::Run(const NamedTensors& inputs) const { return state_->plans.Run(inputs); }

void Session::Prepare(const NamedTensors& inputs) const { state_->plans.PlanFor(inputs); }

SessionStatistics Session::statistics() const {
  const PlanCache::Counts counts = state_->plans.counts();
  return {counts.plans, counts.compilations, counts.packings};
}

}  // namespace netparity
