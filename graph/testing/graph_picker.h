// Builds a graph and its inputs inside a property.
#pragma once

#include "graph/builder.h"

namespace netparity::test {

struct Example {
  Graph graph;
  NamedTensors inputs;
};

class GraphPicker {
 public:
  // With `non_finite`, a few values in the inputs and constants are NaN or infinite.
  explicit GraphPicker(bool non_finite = false) : non_finite_(non_finite) {}

  Builder& b() { return builder_; }

  // Values are uniform between `low` and `high`.
  Value Input(const Shape& shape, double low = -2, double high = 2);
  Value Constant(const Shape& shape, double low = -2, double high = 2);
  Value Given(Tensor tensor);
  // An input, perhaps behind a transpose, so that it reaches the kernel in any layout.
  Value Activation(const Shape& shape, double low = -2, double high = 2);
  // A constant more often than not.
  Value Parameter(const Shape& shape, double low = -2, double high = 2);

  // Notes the graph's text for a failure's report.
  Example Finish(const Values& outputs);

 private:
  Tensor PickTensor(const Shape& shape, double low, double high) const;

  bool non_finite_;
  Example example_;
  Builder builder_{example_.graph};
};

// On both sides of the widths of vector registers.
int64_t PickChannels();

// `shape` with some axes dropped from the front, and some of the rest set to 1.
Shape PickBroadcastable(const Shape& shape);

Unary PickActivation();

// With a kernel that fits `image`.
struct PickedWindow {
  Ints image;
  Ints kernel;
  Window window;
};
PickedWindow PickWindow();

// [batch, channels, image...]
Shape ImageShape(int64_t batch, int64_t channels, const Ints& image);

// A Conv or a Linear with no post-ops, and its operands.
struct PickedLayer {
  Op op;
  Values inputs;
  Shape result;
};
PickedLayer PickConv(GraphPicker& picker, bool constant_weights);
PickedLayer PickLinear(GraphPicker& picker, bool constant_weights);

}  // namespace netparity::test
