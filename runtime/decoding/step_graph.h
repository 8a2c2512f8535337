#pragma once

#include "formats/decoders/decoder.h"
#include "graph/graph.h"

namespace netparity {

// A decoder's graph with only the outputs that a sequence needs, under their old names: the last
// row of logits, and of each cache the rows that are new. It is as pure as the whole.
Graph StepGraph(const Decoder& decoder, Graph graph);

}  // namespace netparity
