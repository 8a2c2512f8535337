// Convolutions and pools in ONNX's terms.
#pragma once

#include "formats/onnx/export/emitter.h"

namespace netparity::onnx {

// All the beginnings, and then all the ends.
Ints Pads(Ints before, const Ints& after);

void Export(Emitter& out, const Conv& op);
void Export(Emitter& out, const ConvTranspose& op);
void Export(Emitter& out, Pool op);

}  // namespace netparity::onnx
