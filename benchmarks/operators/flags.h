#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchmarks/operators/definition.h"

namespace netparity::bench {

struct OperatorFlags {
  std::string tag = "short";
  std::vector<std::string> operators;
  std::string operator_range;
  std::string test_name;
  std::string device;
  bool forward_only = false;
  std::vector<std::string> frameworks = {"PyTorch", "netparity"};
  bool list_ops = false;
  bool list_tests = false;
  std::optional<int> iterations;
  int warmup_iterations = 100;
  int runs = 1;
  double min_seconds = 0.2;
  std::optional<int> threads;
  std::optional<std::string> json;

  bool Selects(const OperatorTest& test) const;
};

// Gives an exit status if there is nothing more to do.
std::optional<int> ParseFlags(int argc, char** argv, OperatorFlags& flags);

}  // namespace netparity::bench
