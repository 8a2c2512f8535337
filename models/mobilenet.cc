#include <fmt/format.h>

#include <array>

#include "models/layers.h"
#include "models/models.h"

namespace netparity {
namespace {

Layer ConvBn(const Layer& x, const std::string& name, ConvSpec spec) {
  spec.pad = spec.kernel / 2;
  spec.bias = false;
  return x.Conv(name, spec).BatchNorm(name + "_bn");
}

Layer ConvBnRelu6(const Layer& x, const std::string& name, ConvSpec spec) {
  spec.fill = WeightFill::kHe;
  return ConvBn(x, name, spec).Relu6();
}

Layer InvertedResidual(const Layer& x, const std::string& name, int64_t expansion, int64_t channels,
                       int64_t stride) {
  const int64_t wide = x.channels() * expansion;
  Layer y = expansion == 1 ? x : ConvBnRelu6(x, name + "_expand", {.channels = wide, .kernel = 1});
  y = ConvBnRelu6(y, name + "_depthwise",
                  {.channels = wide, .kernel = 3, .stride = stride, .groups = wide});
  y = ConvBn(y, name + "_project", {.channels = channels, .kernel = 1});
  return stride == 1 && x.channels() == channels ? x.Plus(name + "_sum", y) : y;
}

}  // namespace

Graph MobileNetV2(int64_t batch) {
  struct Stage {
    int64_t expansion;
    int64_t channels;
    int blocks;
    int64_t stride;
  };
  constexpr auto kStages = std::to_array<Stage>({{1, 16, 1, 1},
                                                 {6, 24, 2, 2},
                                                 {6, 32, 3, 2},
                                                 {6, 64, 4, 2},
                                                 {6, 96, 3, 1},
                                                 {6, 160, 3, 2},
                                                 {6, 320, 1, 1}});
  NetBuilder net;
  Layer x = ConvBnRelu6(net.Input("data", {batch, 3, 224, 224}), "stem",
                        {.channels = 32, .kernel = 3, .stride = 2});
  int index = 0;
  for (const Stage& stage : kStages) {
    for (int block = 0; block < stage.blocks; ++block) {
      x = InvertedResidual(x, fmt::format("block{}", ++index), stage.expansion, stage.channels,
                           block == 0 ? stage.stride : 1);
    }
  }
  x = ConvBnRelu6(x, "head", {.channels = 1280, .kernel = 1});
  return net.Finish({x.GlobalAveragePool("pool").Dropout("dropout").Fc("logits", 1000)});
}

}  // namespace netparity
