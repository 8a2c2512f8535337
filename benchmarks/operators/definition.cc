#include "benchmarks/operators/definition.h"

#include <algorithm>
#include <list>
#include <string>
#include <utility>
#include <vector>

namespace netparity::bench {
namespace {

std::list<Definition>& Definitions() {
  static std::list<Definition> definitions;
  return definitions;
}

}  // namespace

bool RegisterOperator(Definition definition) {
  Definitions().push_back(std::move(definition));
  return true;
}

std::vector<OperatorTest> AllOperatorTests() {
  std::vector<OperatorTest> tests;
  for (const Definition& definition : Definitions()) {
    for (const Config& config : definition.configs) {
      OperatorCase built;
      definition.build(config, built);
      const std::string name = definition.name + "_" + config.Name();
      tests.push_back({&definition, &config, name});
      if (!built.differentiable.empty())
        tests.push_back({&definition, &config, name + "_bwdall", built.differentiable});
      for (size_t i = 0; i < built.differentiable.size(); ++i)
        tests.push_back({&definition,
                         &config,
                         name + "_bwd" + std::to_string(i + 1),
                         {built.differentiable[i]}});
    }
  }
  std::ranges::stable_sort(tests, {},
                           [](const OperatorTest& test) { return test.definition->name; });
  return tests;
}

Configs OnEachDevice(const Configs& configs) {
  Configs crossed;
  for (const Config& config : configs) {
    for (const char* device : {"cpu", "cuda"})
      crossed.emplace_back(config).attributes.emplace_back("device", device);
  }
  return crossed;
}

}  // namespace netparity::bench
