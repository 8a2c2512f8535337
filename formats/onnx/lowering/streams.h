// Gives each random operator a stream of numbers. In a candidate, one that stands for an operator
// of the model gets that one's stream. So where an optimiser has merged or folded draws, the two
// differ.
#pragma once

#include "formats/onnx/lowering/program.h"

namespace netparity::onnx {

// For DrawSite.
std::set<std::string> NeighboursOf(const Body::Step& step, const Body& body);

// `site` has all but its stream, `earlier` are the file's draws so far, and `rivals` the model's.
int64_t ChooseStream(const DrawSite& site, const std::vector<DrawSite>& earlier,
                     const std::vector<DrawSite>& rivals, const Body& main);

}  // namespace netparity::onnx
