#include <cstdint>
#include <string>
#include <vector>

#include "benchmarks/operators/definition.h"

namespace netparity::bench {
namespace {

void Build(const Config& config, OperatorCase& c) {
  const int64_t kernel = config.Int("kernel");
  const Ints pads(2, config.Int("pad"));
  const Conv conv = {
      .window = {.strides = Ints(2, config.Int("stride")), .pads_begin = pads, .pads_end = pads},
      .groups = config.Int("G"),
      .has_bias = true};
  c.Compute(
      conv,
      {c.Marked("input", {config.Int("N"), config.Int("IC"), config.Int("H"), config.Int("W")}),
       c.Marked("weight", {config.Int("OC"), config.Int("IC") / conv.groups, kernel, kernel}),
       c.Input("bias", {config.Int("OC")})});
}

const std::vector<std::string> kNames = {"IC", "OC", "kernel", "stride", "N", "H", "W", "G", "pad"};

[[maybe_unused]] const bool kRegistered = RegisterOperator(
    {"Conv2d",
     OnEachDevice(ConfigList(kNames, {{256, 256, 3, 1, 1, 16, 16, 1, 0}}, {}, "short") +
                  ConfigList(kNames,
                             {{64, 64, 3, 1, 8, 56, 56, 1, 1},
                              {256, 512, 1, 2, 8, 28, 28, 1, 0},
                              {96, 96, 3, 2, 8, 56, 56, 96, 1}},
                             {}, "long")),
     Build});

}  // namespace
}  // namespace netparity::bench
