#pragma once

#include "formats/caffe2/net.h"
#include "graph/graph.h"

namespace netparity::caffe2 {

// A CPU net for the graph's shapes. A convolution on oneDNN keeps its sum and relu as a ConvFusion,
// and one on NNPACK its engine; other fused nodes are spelled out. An operator that Caffe2 lacks is
// an error.
NetPair ExportModel(const Graph& graph);

}  // namespace netparity::caffe2
