// Tensors over the memory of Python's arrays, and the reverse.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <optional>

#include "graph/tensor.h"

namespace netparity::python {

// It keeps the memory alive, and may be dropped only while the GIL is held.
using Array = nanobind::ndarray<nanobind::ro, nanobind::c_contig, nanobind::device::cpu>;

// Whether NumPy has the type without the help of ml_dtypes.
bool NumPyHas(DType dtype);

// None if DLPack's type is not one of ours, or if the elements are not aligned.
std::optional<Tensor> Borrowed(const Array& array);

// The same bytes, taken for another type of that size.
Tensor Reinterpreted(Tensor bits, DType dtype);

// It owns the tensor. A type that NumPy lacks comes as unsigned integers that hold its bits.
nanobind::object ToNumPy(Tensor tensor);

}  // namespace netparity::python
