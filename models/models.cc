#include "models/models.h"

#include <algorithm>
#include <array>

namespace netparity {

std::span<const BuiltInModel> BuiltInModels() {
  static constexpr auto kModels = std::to_array<BuiltInModel>({
      {"simple_fc", "one fully connected layer; 10 features", SimpleFc},
      {"double_matmul", "two fully connected layers, both outputs; 10 features", DoubleMatmul},
      {"simple_relu", "one relu; 10 features", SimpleRelu},
      {"simple_mlp", "two fully connected layers with relus; 10 features", SimpleMlp},
      {"simple_cnn", "convolution, batch norm and relu; 3x32x32", SimpleCnn},
      {"alexnet", "Caffe2's AlexNet with LRN; 3x224x224", AlexNet},
      {"simple_resnet", "Caffe2's six-block ResNet, 5 classes; 1x32x32", SimpleResNet},
      {"complex_resnet", "Caffe2's ResNet-50, 5 classes; 1x224x224", ComplexResNet},
      {"resnet32", "ResNet-32 for CIFAR, 10 classes; 3x32x32", ResNet32},
      {"resnet18", "ResNet-18, 1000 classes; 3x224x224", ResNet18},
      {"resnet50", "ResNet-50, 1000 classes; 3x224x224", ResNet50},
      {"vgg19", "VGG-19, 1000 classes; 3x224x224", Vgg19},
      {"mobilenet_v2", "MobileNetV2, 1000 classes; 3x224x224", MobileNetV2},
  });
  return kModels;
}

const BuiltInModel* FindBuiltInModel(std::string_view name) {
  const auto found = std::ranges::find(BuiltInModels(), name, &BuiltInModel::name);
  return found == BuiltInModels().end() ? nullptr : &*found;
}

}  // namespace netparity
