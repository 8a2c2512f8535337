#include "python/native/arrays.h"

#include <cstdint>
#include <memory>
#include <vector>

#include "graph/error.h"

namespace netparity::python {
namespace {

namespace nb = nanobind;
using Code = nb::dlpack::dtype_code;

nb::dlpack::dtype Described(Code code, DType dtype) {
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * ByteSize(dtype)), 1};
}

// Only for those that NumPy has, and bfloat16.
nb::dlpack::dtype DlpackTypeOf(DType dtype) {
  if (dtype == DType::kBf16) return Described(Code::Bfloat, dtype);
  if (IsFloat(dtype)) return Described(Code::Float, dtype);
  if (dtype == DType::kBool) return Described(Code::Bool, dtype);
  return Described(TraitsOf(dtype).lowest < 0 ? Code::Int : Code::UInt, dtype);
}

}  // namespace

bool NumPyHas(DType dtype) {
  return IsFloat(dtype) ? !IsNarrow(dtype) || dtype == DType::kF16 : TraitsOf(dtype).bits >= 8;
}

std::optional<Tensor> Borrowed(const Array& array) {
  const auto* traits = std::ranges::find_if(kDTypes, [&](const DTypeTraits& type) {
    return (NumPyHas(type.dtype) || type.dtype == DType::kBf16) &&
           DlpackTypeOf(type.dtype) == array.dtype();
  });
  if (traits == kDTypes.end() || reinterpret_cast<uintptr_t>(array.data()) % array.itemsize() != 0)
    return std::nullopt;
  TensorType type = {traits->dtype, Shape(array.shape_ptr(), array.shape_ptr() + array.ndim())};
  // An empty array may have no address.
  if (array.size() == 0) return Tensor(std::move(type));
  return Tensor::Borrowing(std::move(type), const_cast<void*>(array.data()));
}

Tensor Reinterpreted(Tensor bits, DType dtype) {
  Require(ByteSize(bits.dtype()) == ByteSize(dtype), "{} cannot hold the bits of {}", bits.dtype(),
          dtype);
  if (bits.size() == 0) return Tensor(TensorType{dtype, bits.shape()});
  return Tensor::Borrowing({dtype, bits.shape()}, bits.mutable_data());
}

nb::object ToNumPy(Tensor tensor) {
  const std::vector<size_t> shape(tensor.shape().begin(), tensor.shape().end());
  const DType dtype = tensor.dtype();
  void* data = tensor.mutable_data();
  const nb::capsule owner(new Tensor(std::move(tensor)),
                          [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  return nb::ndarray<nb::numpy>(
             data, shape.size(), shape.data(), owner, nullptr,
             NumPyHas(dtype) ? DlpackTypeOf(dtype) : Described(Code::UInt, dtype))
      .cast();
}

}  // namespace netparity::python
