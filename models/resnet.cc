#include <fmt/format.h>

#include "models/layers.h"
#include "models/models.h"

namespace netparity {
namespace {

// A stack of residual stages. Each doubles the width, and all but the first halve the image.
struct Trunk {
  std::vector<int> blocks;
  int64_t first_width;
  // Blocks of 1x1, 3x3 and 1x1 to four times the width, rather than of two 3x3.
  bool bottleneck = false;
  bool conv_bias = false;
  WeightFill fill = WeightFill::kXavier;
  float shortcut_epsilon = 1e-5F;
};

Layer Block(const Layer& x, const Trunk& trunk, int index, int64_t width, int64_t stride) {
  const auto conv = [&](int64_t channels, int64_t kernel, int64_t step) {
    return ConvSpec{.channels = channels,
                    .kernel = kernel,
                    .stride = step,
                    .pad = kernel / 2,
                    .bias = trunk.conv_bias,
                    .fill = trunk.fill};
  };
  const std::vector<ConvSpec> convs =
      trunk.bottleneck
          ? std::vector{conv(width, 1, 1), conv(width, 3, stride), conv(4 * width, 1, 1)}
          : std::vector{conv(width, 3, stride), conv(width, 3, 1)};
  Layer branch = x;
  for (size_t j = 1; j <= convs.size(); ++j) {
    branch = branch.Conv(fmt::format("comp_{}_conv_{}", index, j), convs[j - 1])
                 .BatchNorm(fmt::format("comp_{}_spatbn_{}", index, j));
    if (j < convs.size()) branch = branch.Relu();
  }
  Layer shortcut = x;
  if (x.channels() != branch.channels()) {
    const std::string name = fmt::format("shortcut_projection_{}", index);
    shortcut = x.Conv(name, conv(branch.channels(), 1, stride))
                   .BatchNorm(name + "_spatbn", trunk.shortcut_epsilon);
  }
  return shortcut.Plus(fmt::format("comp_{}_sum_{}", index, convs.size()), branch).Relu();
}

// The stages, averaged over the image.
Layer Features(Layer x, const Trunk& trunk) {
  int index = 0;
  for (size_t stage = 0; stage < trunk.blocks.size(); ++stage) {
    for (int block = 0; block < trunk.blocks[stage]; ++block) {
      x = Block(x, trunk, index++, trunk.first_width << stage, stage > 0 && block == 0 ? 2 : 1);
    }
  }
  return x.GlobalAveragePool("final_avg");
}

Layer ImageNetFeatures(const Layer& image, const Trunk& trunk) {
  const ConvSpec stem = {.channels = 64,
                         .kernel = 7,
                         .stride = 2,
                         .pad = 3,
                         .bias = trunk.conv_bias,
                         .fill = trunk.fill};
  return Features(image.Conv("conv1", stem)
                      .BatchNorm("conv1_spatbn_relu")
                      .Relu()
                      .MaxPool("pool1", {.kernel = 3, .stride = 2, .pad = 1}),
                  trunk);
}

Graph ImageNetResNet(int64_t batch, const Trunk& trunk) {
  NetBuilder net;
  return net.Finish(
      {ImageNetFeatures(net.Input("data", {batch, 3, 224, 224}), trunk).Fc("logits", 1000)});
}

}  // namespace

Graph SimpleResNet(int64_t batch) {
  NetBuilder net;
  const Layer stem = net.Input("data", {batch, 1, 32, 32})
                         .Conv("conv1", {.channels = 16, .kernel = 3})
                         .BatchNorm("conv1_spatbn", 1e-3F)
                         .Relu("relu1");
  const Trunk trunk = {.blocks = {2, 2, 2},
                       .first_width = 16,
                       .conv_bias = true,
                       .fill = WeightFill::kMsra,
                       .shortcut_epsilon = 1e-3F};
  return net.Finish({Features(stem, trunk).Fc("last_out", 5).Softmax("softmax")});
}

Graph ComplexResNet(int64_t batch) {
  NetBuilder net;
  const Trunk trunk = {.blocks = {3, 4, 6, 3},
                       .first_width = 64,
                       .bottleneck = true,
                       .conv_bias = true,
                       .fill = WeightFill::kMsra};
  return net.Finish(
      {ImageNetFeatures(net.Input("data", {batch, 1, 224, 224}), trunk).Fc("last_out_L5", 5)});
}

Graph ResNet32(int64_t batch) {
  NetBuilder net;
  const Layer stem = net.Input("data", {batch, 3, 32, 32})
                         .Conv("conv1", {.channels = 16, .kernel = 3, .pad = 1, .bias = false})
                         .BatchNorm("conv1_spatbn")
                         .Relu("relu1");
  return net.Finish({Features(stem, {.blocks = {5, 5, 5}, .first_width = 16}).Fc("logits", 10)});
}

Graph ResNet18(int64_t batch) {
  return ImageNetResNet(batch, {.blocks = {2, 2, 2, 2}, .first_width = 64});
}

Graph ResNet50(int64_t batch) {
  return ImageNetResNet(batch, {.blocks = {3, 4, 6, 3}, .first_width = 64, .bottleneck = true});
}

}  // namespace netparity
