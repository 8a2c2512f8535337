#include "netparity/engine.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "graph/analysis/extract.h"
#include "models/load.h"
#include "runtime/session/turns.h"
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
  options.kernels.store = std::make_shared<WeightStore>();
  // An unknown pass is refused before the model is read.
  ChoosePasses(options.rewrite);
  if (given.tuning_file)
    options.kernels.choose = ChooseFastest(ReadTuning(*given.tuning_file, options));
  if (!given.disabled_kernels.empty())
    options.kernels.choose = Without(given.disabled_kernels, options.kernels.choose);
  return options;
}

// Whole runs and sequences have plans of their own, and may both be compiling.
ModelSource OneAtATime(ModelSource source) {
  source.blueprint = [blueprint = std::move(source.blueprint),
                      mutex = std::make_shared<std::mutex>()](const ImportOptions& options) {
    const std::scoped_lock lock(*mutex);
    return blueprint(options);
  };
  return source;
}

// It outlives any thread that still runs as the process ends.
Turns& TurnsOfProcess() {
  static auto* const kTurns = new Turns(ProcessorCount());
  return *kTurns;
}

// An index past a table is reported by a node, but the caller knows only the inputs.
void RunNamingInputs(const Step& step, const std::function<void()>& run) {
  try {
    run();
  } catch (Error& error) {
    if (error.kind() == ErrorKind::kBadInput)
      error.AddContext(
          fmt::format("the input {}", fmt::join(InputsBehind(step.node->inputs()), " or ")));
    throw;
  }
}

}  // namespace

Engine::Engine(const std::string& model, const SessionOptions& options)
    : Engine(ToCompileOptions(options), model, options) {}

Engine::Engine(const CompileOptions& options, const std::string& model, const SessionOptions& given)
    : Engine(options, OneAtATime(LoadSource(model, given.init, Weights::kReleasable)), given) {}

Engine::Engine(const CompileOptions& options, ModelSource source, const SessionOptions& given)
    : interface_(std::move(source.interface)),
      threads_(options.threads.value()),
      plans_(source.blueprint, options, given.most_plans) {
  if (std::optional<Decoder> decoder = RecognizeDecoder(interface_, given.decoder))
    decoder_plans_ = std::make_unique<DecoderPlans>(*std::move(decoder), source.blueprint, options,
                                                    given.most_plans);
}

std::unique_ptr<Sequence> Engine::Start(const StateOptions& options, const Poll& poll) {
  Require(decoder_plans_ != nullptr,
          "the model is no decoder with a cache, as far as its names tell; give the session's "
          "option `decoder` its roles");
  return std::make_unique<Sequence>(*decoder_plans_, options.inputs, options.capacity,
                                    Executor(poll));
}

Tensor Engine::Feed(Sequence& sequence, std::span<const int64_t> tokens, const Poll& poll) {
  return sequence.Feed(tokens, Executor(poll));
}

PlanCache::Counts Engine::counts() const {
  PlanCache::Counts counts = plans_.counts();
  const PlanCache::Counts more = decoder_plans_ ? decoder_plans_->counts() : PlanCache::Counts();
  counts.plans += more.plans;
  counts.compilations += more.compilations;
  return counts;
}

NamedTensors Engine::Run(const NamedTensors& inputs, const Poll& poll) {
  return plans_.Run(inputs, Executor(poll));
}

std::shared_ptr<const Plan> Engine::PlanFor(const NamedTensors& inputs) {
  const Poll none;
  return plans_.PlanFor(inputs, Executor(none));
}

PlanCache::Execute Engine::Executor(const Poll& poll) {
  return [this, &poll](const std::shared_ptr<const Plan>& plan, const NamedTensors& values) {
    Turn turn(TurnsOfProcess(), plan->threads);
    return contexts_.Run(plan, values, [&](const Step& step, const std::function<void()>& run) {
      if (turn.Share() && poll) poll();
      RunNamingInputs(step, run);
    });
  };
}

}  // namespace netparity
