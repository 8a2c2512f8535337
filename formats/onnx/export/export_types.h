// The operators that need one of ONNX's narrow types.
#pragma once

#include "formats/onnx/export/emitter.h"

namespace netparity::onnx {

void Export(Emitter& out, const Confine& op);
void Export(Emitter& out, const Quantize& op);
void Export(Emitter& out, const DynamicRange& op);
void ExportShift(Emitter& out, bool to_left);

}  // namespace netparity::onnx
