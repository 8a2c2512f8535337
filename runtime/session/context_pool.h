#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/context.h"

namespace netparity {

// Runs any plans for any number of threads. It holds one arena for each of the most runs that there
// have been at once, as large as the largest plan needed, and not one for each plan.
class ContextPool {
 public:
  NamedTensors Run(const std::shared_ptr<const Plan>& plan, const NamedTensors& inputs,
                   const Context::Observer& observer = nullptr);

 private:
  // What one run at a time uses.
  struct Lane {
    Tensor arena;
    Tensor scratch;
    // They do not keep their plans alive.
    std::map<std::weak_ptr<const Plan>, Context, std::owner_less<>> contexts;

    Context& ContextFor(const std::shared_ptr<const Plan>& plan);
  };

  std::mutex mutex_;
  std::vector<std::unique_ptr<Lane>> idle_;
};

}  // namespace netparity
