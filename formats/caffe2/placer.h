// Turns a net's devices and engines into the graph's placement.
#pragma once

#include <map>
#include <string>

#include "formats/caffe2/devices.h"
#include "graph/graph.h"

namespace netparity::caffe2 {

class Placer {
 public:
  explicit Placer(const wire::NetDef& net) : net_(&net) {}

  // Follows the lowering of `op`, whose nodes have ids from `first_id` on. Throws, as Caffe2 would,
  // if it reads a blob that lies on another device. A node that its backend lacks stays on the
  // reference.
  void Place(const wire::OperatorDef& op, const Values& inputs, size_t first_id, Graph& graph);

  // A net that copies its inputs to the device must copy its outputs back.
  void RequireFetchable(const std::string& output, Value value) const;

 private:
  const wire::NetDef* net_;
  // Whether each blob is on the MKL device. An input is where its first reader wants it.
  std::map<std::string, bool> on_mkl_;
  bool has_copied_in_ = false;
};

}  // namespace netparity::caffe2
