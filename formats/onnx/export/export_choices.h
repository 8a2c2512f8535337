// The operators that rank, select, scatter and draw.
#pragma once

#include "formats/onnx/export/emitter.h"

namespace netparity::onnx {

void Export(Emitter& out, const TopK& op);
void Export(Emitter& out, const Suppress& op);
void Export(Emitter& out, const Scatter& op);
void Export(Emitter& out, const Blend& op);
void Export(Emitter& out, const RandomDraw& op);

}  // namespace netparity::onnx
