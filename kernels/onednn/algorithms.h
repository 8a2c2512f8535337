// Elementwise operators as oneDNN names them.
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

}  // namespace netparity::onednn
