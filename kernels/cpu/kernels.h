// Our SIMD routines as kernels, for the nodes that onednn::Suits. Some give none for a node that
// they cannot run.
#pragma once

#include <optional>

#include "kernels/loops/loop_kernel.h"

namespace netparity::cpu {

// attention.cc
std::optional<Kernel> Prepare(const Attention& op, const Node& node, Operands operands);

// grouped_attention.cc, rotation.cc
std::optional<Kernel> Prepare(const GroupedAttention& op, const Node& node, Operands operands);
Kernel Prepare(const Rotation& op, const Node& node, Operands operands);

// formula.cc
Kernel Prepare(const Formula& op, const Node& node, Operands operands);
std::optional<Kernel> Prepare(const Unary& op, const Node& node, Operands operands);
std::optional<Kernel> Prepare(const Binary& op, const Node& node, Operands operands);

// batch_norm.cc
Kernel Prepare(const BatchNormGradient& op, const Node& node, Operands operands);
Kernel Prepare(const BatchNorm& op, const Node& node, Operands operands);
Kernel Prepare(const BatchNormTraining& op, const Node& node, Operands operands);

// group_norm.cc, normalization.cc
Kernel Prepare(const GroupNorm& op, const Node& node, Operands operands);
Kernel Prepare(const LayerNorm& op, const Node& node, Operands operands);
Kernel Prepare(const RmsNorm& op, const Node& node, Operands operands);
Kernel Prepare(const Softmax& op, const Node& node, Operands operands);

// quantized.cc
std::optional<Kernel> Prepare(const Snap& op, const Node& node, Operands operands);
Kernel Prepare(const DynamicRange& op, const Node& node, Operands operands);
std::optional<Kernel> Prepare(const IntegerLayer& op, const Node& node, Operands operands);
std::optional<Kernel> Prepare(const BlockedLinear& op, const Node& node, Operands operands);

// wide_average.cc
std::optional<Kernel> Prepare(const Pool& op, const Node& node, Operands operands);

}  // namespace netparity::cpu
