// Transforms on Caffe2 nets.
//
//   const Net placed = Transform("RewriteForMKLDNN", {Net::Parse(bytes)}).predict;
#pragma once

#include <string_view>

#include "formats/caffe2/net.h"
#include "formats/model.h"

namespace netparity::caffe2 {

// Whether it edits only a net's structure, and so needs no weights or shapes.
bool IsPlainTransform(std::string_view name);

// Any pass by its name. The others go through the graph, so they need the init net, and `inputs`
// must give the shapes, for which the result is then specialised. The caller's nets stay as they
// are.
NetPair Transform(std::string_view name, const NetPair& nets, const ImportOptions& inputs = {});

// The nets for a rewritten graph. If any of it is on oneDNN, they are on the MKL device.
NetPair ToNets(const Graph& graph);

}  // namespace netparity::caffe2
