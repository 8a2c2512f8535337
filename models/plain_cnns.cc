// Image classifiers without shortcuts.

#include <fmt/format.h>

#include <array>

#include "models/layers.h"
#include "models/models.h"

namespace netparity {

Graph AlexNet(int64_t batch) {
  constexpr PoolSpec kPool = {.kernel = 3, .stride = 2};
  constexpr Lrn kLrn = {.size = 5, .alpha = 1e-4F, .beta = 0.75F, .bias = 1};
  NetBuilder net;
  // clang-format off
  const Layer scores = net.Input("data", {batch, 3, 224, 224})
      .Conv("conv1", {.channels = 64, .kernel = 11, .stride = 4, .pad = 2}).Relu()
      .MaxPool("pool1", kPool).Lrn("pool1_lrn", kLrn)
      .Conv("conv2", {.channels = 192, .kernel = 5, .pad = 2}).Relu()
      .MaxPool("pool2", kPool).Lrn("pool2_lrn", kLrn)
      .Conv("conv3", {.channels = 384, .kernel = 3, .pad = 1}).Relu()
      .Conv("conv4", {.channels = 256, .kernel = 3, .pad = 1}).Relu()
      .Conv("conv5", {.channels = 256, .kernel = 3, .pad = 1}).Relu()
      .MaxPool("pool5", kPool)
      .Fc("fc6", 4096).Relu()
      .Fc("fc7", 4096).Relu().Dropout("fc7_dropout")
      .Fc("fc8", 1000).Relu().Dropout("fc8_dropout");
  // clang-format on
  return net.Finish({scores});
}

Graph Vgg19(int64_t batch) {
  struct Stage {
    int64_t channels;
    int layers;
  };
  constexpr auto kStages = std::to_array<Stage>({{64, 2}, {128, 2}, {256, 4}, {512, 4}, {512, 4}});
  NetBuilder net;
  Layer x = net.Input("data", {batch, 3, 224, 224});
  int stage = 0;
  for (const auto [channels, layers] : kStages) {
    ++stage;
    for (int layer = 1; layer <= layers; ++layer) {
      x = x.Conv(fmt::format("conv{}_{}", stage, layer),
                 {.channels = channels, .kernel = 3, .pad = 1, .fill = WeightFill::kHe})
              .Relu();
    }
    x = x.MaxPool(fmt::format("pool{}", stage), {.kernel = 2, .stride = 2});
  }
  x = x.Fc("fc6", 4096, WeightFill::kHe).Relu().Dropout("drop6");
  x = x.Fc("fc7", 4096, WeightFill::kHe).Relu().Dropout("drop7");
  return net.Finish({x.Fc("logits", 1000)});
}

}  // namespace netparity
