#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchmarks/fastrnns/sizes.h"

namespace netparity::bench {

struct FastRnnsFlags {
  Sizes sizes;
  int warmup = 10;
  int loops = 100;
  std::string device = "cpu";
  std::vector<std::string> rnns = {
      "cudnn",      "aten",           "jit", "jit_premul", "jit_premul_bias",
      "jit_simple", "jit_multilayer", "py"};
  std::vector<std::string> cnns = {"resnet18", "resnet18_jit", "resnet50", "resnet50_jit"};
  std::vector<std::string> groups = {"cnns", "rnns"};
  bool variable_lstms = false;
  std::string separator = " ";
  std::optional<std::string> json_form;
};

// Gives an exit status if there is nothing more to do.
std::optional<int> ParseFlags(int argc, char** argv, FastRnnsFlags& flags);

}  // namespace netparity::bench
