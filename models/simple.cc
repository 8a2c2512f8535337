#include "models/layers.h"
#include "models/models.h"

namespace netparity {

Graph SimpleFc(int64_t batch) {
  NetBuilder net;
  return net.Finish({net.Input("data", {batch, 10}).Fc("fc", 10)});
}

Graph DoubleMatmul(int64_t batch) {
  NetBuilder net;
  const Layer first = net.Input("data", {batch, 10}).Fc("fc0", 10);
  return net.Finish({first, first.Fc("fc1", 10)});
}

Graph SimpleRelu(int64_t batch) {
  NetBuilder net;
  return net.Finish({net.Input("data", {batch, 10}).Relu("fc")});
}

Graph SimpleMlp(int64_t batch) {
  NetBuilder net;
  return net.Finish(
      {net.Input("data", {batch, 10}).Fc("fc1", 10).Relu("rl1").Fc("fc2", 10).Relu("rl2")});
}

Graph SimpleCnn(int64_t batch) {
  NetBuilder net;
  return net.Finish({net.Input("data", {batch, 3, 32, 32})
                         .Conv("conv1", {.channels = 16, .kernel = 3})
                         .BatchNorm("conv1_spatbn", 1e-3F)
                         .Relu("relu1")});
}

}  // namespace netparity
