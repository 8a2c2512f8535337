// The runners of PyTorch's fastrnns, under their names. docs/benchmarks.md says what each is here.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "benchmarks/common/runner.h"
#include "benchmarks/common/scope.h"
#include "benchmarks/fastrnns/sizes.h"

namespace netparity::bench {

struct Created {
  Workload workload;
  // None for a runner that our pipeline compiles.
  EagerFunction eager;
  // The same mathematics by other code, to check it against.
  EagerFunction counterpart;
};

struct RunnerEntry {
  std::string_view name;
  std::function<Created(const Sizes&)> create;
  Scope scope;
};

std::span<const RunnerEntry> AllRunners();
// An unknown name is an error that lists the known ones.
std::vector<const RunnerEntry*> FindRunners(const std::vector<std::string>& names);

// A runner that has given the right results, with what it runs.
struct Verified {
  Workload workload;
  std::unique_ptr<Runner> runner;
};
// Throws an internal error if it is wrong, and an unsupported one if it cannot use the device.
Verified CreateAndVerify(const RunnerEntry& entry, const Sizes& sizes,
                         at::Device device = at::kCPU);

}  // namespace netparity::bench
