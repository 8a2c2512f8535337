// Each elementwise operator twice: as oneDNN names it, and in plain C++ that gives NaN and
// infinity as the reference does. oneDNN leaves those to its caller, and its relu turns NaN into 0.
#pragma once

#include <oneapi/dnnl/dnnl.hpp>
#include <optional>

#include "graph/ops/elementwise.h"

namespace netparity::onednn {

struct Eltwise {
  dnnl::algorithm algorithm;
  float alpha = 0;
  float beta = 0;
};

// None for those that oneDNN lacks.
std::optional<Eltwise> ToEltwise(const Unary& op);
std::optional<dnnl::algorithm> ToAlgorithm(const Binary& op);

float Apply(const Unary& op, float x);
float Apply(const Binary& op, float a, float b);

// Whether finite operands give a finite result, overflow aside.
bool KeepsFinite(const Unary& op);
bool KeepsFinite(const Binary& op);

// `out` may be `in`.
void ApplyToAll(const Unary& op, const float* in, float* out, int64_t count);

}  // namespace netparity::onednn
