// How each Caffe2 operator is spelled in the graph.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "formats/caffe2/arguments.h"
#include "graph/builder.h"

namespace netparity::caffe2 {

// One operator of a net, as its lowering sees it.
struct Site {
  Builder& b;
  const Arguments& args;
  Values inputs;
  std::vector<std::string> input_names;
  std::vector<std::string> output_names;
  bool on_nnpack;
  // The operator's random_seed, or else its position from 1.
  uint32_t seed;
  // The values of an input that decides a shape.
  std::function<Ints(Value)> known_ints;
  // The input that seeds training dropout.
  std::function<Value()> dropout_seed;
};

struct Range {
  int least;
  int most;
};

struct Operator {
  std::string_view type;
  Range inputs;
  Range outputs;
  bool allows_in_place;
  // Gives a value for each output. Those past its last are not written.
  Values (*lower)(const Site&);
};

inline constexpr int kMany = 1 << 30;

std::span<const Operator> SpatialOperators();
std::span<const Operator> LayerOperators();
std::span<const Operator> TensorOperators();
std::span<const Operator> FillOperators();

// Between NHWC and NCHW, for any rank.
Value ToChannelsFirst(Builder& b, Value x);
Value ToChannelsLast(Builder& b, Value x);

// Input `index` with its channels on axis 1, and a result back in the operator's own order.
inline Value ImageInput(const Site& site, size_t index = 0) {
  const Value x = site.inputs[index];
  return site.args.ChannelsLast() ? ToChannelsFirst(site.b, x) : x;
}
inline Value ImageOutput(const Site& site, Value y) {
  return site.args.ChannelsLast() ? ToChannelsLast(site.b, y) : y;
}

}  // namespace netparity::caffe2
