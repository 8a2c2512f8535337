// The built-in models. Each has one input, `data`, whose first dimension is the batch.
#pragma once

#include <span>
#include <string_view>

#include "graph/graph.h"

namespace netparity {

// The eight models of Caffe2's rewrite tests, with Caffe2's names and seeded weights.
Graph SimpleFc(int64_t batch);
Graph DoubleMatmul(int64_t batch);
Graph SimpleRelu(int64_t batch);
Graph SimpleMlp(int64_t batch);
Graph SimpleCnn(int64_t batch);
Graph AlexNet(int64_t batch);
Graph SimpleResNet(int64_t batch);
Graph ComplexResNet(int64_t batch);

Graph ResNet32(int64_t batch);

// In torchvision's shapes, with seeded weights.
Graph ResNet18(int64_t batch);
Graph ResNet50(int64_t batch);
Graph Vgg19(int64_t batch);
Graph MobileNetV2(int64_t batch);

struct BuiltInModel {
  std::string_view name;
  std::string_view description;
  Graph (*build)(int64_t batch);
};

std::span<const BuiltInModel> BuiltInModels();

// Null if there is none of that name.
const BuiltInModel* FindBuiltInModel(std::string_view name);

}  // namespace netparity
