#include "benchmarks/operators/definition.h"

namespace netparity::bench {
namespace {

// cuDNN can be on only with CUDA.
Configs InEachMode(const Configs& shapes) {
  Configs configs;
  for (const Config& config : OnEachDevice(shapes)) {
    for (const bool training : {true, false}) {
      for (const bool cudnn : {true, false}) {
        if (cudnn && config.Device() == "cpu") continue;
        auto& attributes = configs.emplace_back(config).attributes;
        attributes.insert(attributes.end(), {{"training", training}, {"cudnn", cudnn}});
      }
    }
  }
  return configs;
}

void Build(const Config& config, OperatorCase& c) {
  const Shape shape = config.Find("C") ? Shape{config.Int("N"), config.Int("C")}
                                       : Shape{config.Int("M"), config.Int("N"), config.Int("K")};
  const Shape channels = {shape[1]};
  c.training = config.Flag("training");
  c.Compute(BatchNorm{},
            {c.Marked("input", shape), c.Input("weight", channels), c.Input("bias", channels),
             c.Input("mean", channels), c.Input("var", channels)});
}

[[maybe_unused]] const bool kRegistered =
    RegisterOperator({"batchnorm",
                      InEachMode(ConfigList({"M", "N", "K"}, {{1, 256, 3136}}, {}, "short") +
                                 CrossProductConfigs(
                                     {{"M", {2, 128}}, {"N", {8192, 2048}}, {"K", {1}}}, "long")),
                      Build}) &&
    RegisterOperator(
        {"batchnorm",
         InEachMode(ConfigList({"N", "C"}, {{3136, 256}}, {}, "short") +
                    CrossProductConfigs({{"N", {2, 128}}, {"C", {8192, 2048}}}, "long")),
         Build});

}  // namespace
}  // namespace netparity::bench
