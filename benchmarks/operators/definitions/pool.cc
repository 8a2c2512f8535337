#include "benchmarks/operators/definition.h"

namespace netparity::bench {
namespace {

template <PoolKind kKind>
void Build(const Config& config, OperatorCase& c) {
  const Pool pool = {
      kKind, Ints(2, config.Int("kernel")), {.strides = Ints(2, config.Int("stride"))}};
  c.Compute(pool, {c.Marked("input",
                            {config.Int("N"), config.Int("C"), config.Int("H"), config.Int("W")})});
}

const Configs kConfigs = OnEachDevice(
    ConfigList({"kernel", "stride", "N", "C", "H", "W"}, {{3, 2, 1, 16, 32, 32}}, {}, "short") +
    CrossProductConfigs(
        {{"kernel", {2, 3}}, {"stride", {2}}, {"N", {8}}, {"C", {64}}, {"H", {56}}, {"W", {56}}},
        "long"));

[[maybe_unused]] const bool kRegistered =
    RegisterOperator({"MaxPool2d", kConfigs, Build<PoolKind::kMax>}) &&
    RegisterOperator({"AvgPool2d", kConfigs, Build<PoolKind::kAverage>});

}  // namespace
}  // namespace netparity::bench
