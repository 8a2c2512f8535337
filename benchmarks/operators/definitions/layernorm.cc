#include <cstdint>

#include "benchmarks/operators/definition.h"

namespace netparity::bench {
namespace {

void Build(const Config& config, OperatorCase& c) {
  const int64_t width = config.Int("N");
  c.Compute(LayerNorm{}, {c.Marked("input", {config.Int("M"), width}), c.Input("weight", {width}),
                          c.Input("bias", {width})});
}

[[maybe_unused]] const bool kRegistered = RegisterOperator(
    {"layernorm",
     OnEachDevice(ConfigList({"M", "N"}, {{128, 384}}, {}, "short") +
                  CrossProductConfigs({{"M", {64, 1576}}, {"N", {768, 2048}}}, "long")),
     Build});

}  // namespace
}  // namespace netparity::bench
