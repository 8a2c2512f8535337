// Each elementwise operator on one element, with NaN and infinity as the reference gives them.
#pragma once

#include <concepts>
#include <cstdint>

#include "graph/ops/elementwise.h"

namespace netparity::plain {

template <std::floating_point T>
T Apply(const Unary& op, T x);
template <std::floating_point T>
T Apply(const Binary& op, T a, T b);

// Wraps around on overflow. `lowest` is that of the operands' own type. Throws where a processor's
// division would trap.
int64_t ApplyToIntegers(BinaryKind kind, int64_t a, int64_t b, int64_t lowest);

// Whether finite operands give a finite result, overflow aside.
bool KeepsFinite(const Unary& op);
bool KeepsFinite(const Binary& op);

}  // namespace netparity::plain
