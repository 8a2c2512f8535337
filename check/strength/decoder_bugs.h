// The mistakes that are made in language models with a cache.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/decoders/decoder.h"
#include "graph/graph.h"

namespace netparity {

// One that an exporter makes. It leaves a plain prefill as it is.
struct FileBug {
  std::string kind;
  // The file's.
  std::string node;
  // Into the file's graph at any sizes.
  std::function<void(Graph&)> inject;
};

// `graph` has a past.
std::vector<FileBug> FileBugs(const Decoder& decoder, const Graph& graph, bool takes_padding);

}  // namespace netparity
