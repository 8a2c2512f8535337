// What the sessions of C++ and of Python have in common. It is not public.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "netparity/session.h"
#include "runtime/decoding/sequence.h"
#include "runtime/session/context_pool.h"
#include "runtime/session/plan_cache.h"

namespace netparity {

class Engine {
 public:
  // Called between the steps of a long run, many times a second. It may throw to end the run.
  using Poll = std::function<void()>;

  Engine(const std::string& model, const SessionOptions& options);

  NamedTensors Run(const NamedTensors& inputs, const Poll& poll = nullptr);
  std::shared_ptr<const Plan> PlanFor(const NamedTensors& inputs);

  // It must not outlive the engine.
  std::unique_ptr<Sequence> Start(const StateOptions& options, const Poll& poll = nullptr);
  Tensor Feed(Sequence& sequence, std::span<const int64_t> tokens, const Poll& poll = nullptr);

  const Interface& interface() const { return interface_; }
  int threads() const { return threads_; }
  PlanCache::Counts counts() const;

 private:
  Engine(const CompileOptions& options, const std::string& model, const SessionOptions& given);
  Engine(const CompileOptions& options, ModelSource source, const SessionOptions& given);

  PlanCache::Execute Executor(const Poll& poll);

  Interface interface_;
  int threads_;
  ContextPool contexts_;
  PlanCache plans_;
  // Null unless the model is a decoder.
  std::unique_ptr<DecoderPlans> decoder_plans_;
};

}  // namespace netparity
