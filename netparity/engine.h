// What the sessions of C++ and of Python have in common. It is not public.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "netparity/session.h"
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

  const Interface& interface() const { return interface_; }
  int threads() const { return threads_; }
  PlanCache::Counts counts() const { return plans_.counts(); }

 private:
  Engine(const CompileOptions& options, const std::string& model, const SessionOptions& given);
  Engine(const CompileOptions& options, ModelSource source, size_t most_plans);

  PlanCache::Execute Executor(const Poll& poll);

  Interface interface_;
  int threads_;
  ContextPool contexts_;
  PlanCache plans_;
};

}  // namespace netparity
