// A dense row-major array.
//
//   const Tensor t = Tensor::Of<float>({2, 2}, {1, 2, 3, 4});
//   for (float value : t.values<float>()) ...
//
// Copies share their memory. Whoever makes a tensor fills it; after that nobody writes to it.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "graph/tensor_type.h"

namespace netparity {

class Tensor {
 public:
  // Holds no elements.
  Tensor() : Tensor(TensorType{DType::kF32, {0}}) {}
  // Uninitialised, and aligned to a cache line.
  explicit Tensor(TensorType type);
  // Over memory that `data` keeps alive.
  Tensor(TensorType type, std::shared_ptr<void> data)
      : type_(std::move(type)), size_(type_.element_count()), data_(std::move(data)) {}

  // Over memory that the caller keeps alive.
  static Tensor Borrowing(TensorType type, void* data) {
    return {std::move(type), std::shared_ptr<void>(std::shared_ptr<void>(), data)};
  }
  // Gives so many elements from the first on, in any shape.
  using MakePart = std::function<Tensor(int64_t first, int64_t count)>;
  // One that need not hold its values, since `make` gives them whenever they are needed: by reading
  // a file, say. It starts with `values`, if there are any. The first call of data() makes it hold
  // them for good, so code that only passes over them asks for Loaded() or for parts.
  static Tensor Releasable(TensorType type, std::function<Tensor()> make,
                           const Tensor* values = nullptr, MakePart make_part = nullptr);

  static Tensor Filled(TensorType type, double value);

  template <std::ranges::sized_range Range>
  static Tensor Of(Shape shape, const Range& values) {
    using T = std::ranges::range_value_t<Range>;
    RequireSize(shape, std::ssize(values));
    Tensor tensor(TensorType{DTypeOf<T>(), std::move(shape)});
    std::ranges::copy(values, tensor.mutable_values<T>().begin());
    return tensor;
  }
  template <typename T>
  static Tensor Of(Shape shape, std::initializer_list<T> values) {
    return Of(std::move(shape), std::span(values));
  }

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t size() const { return size_; }
  size_t byte_size() const { return size_ * ByteSize(dtype()); }

  const void* data() const { return sources_ > 0 ? Pin() : data_.get(); }
  void* mutable_data() { return sources_ > 0 ? Pin() : data_.get(); }

  // The same values in an ordinary tensor. A releasable one holds them until Release().
  Tensor Loaded() const;
  void Release() const;
  // Those rows of its first axis. Where it can, a releasable tensor makes no others.
  Tensor Rows(int64_t first, int64_t count) const;
  // Calls visit(first row, rows) for a few at a time, while that gives true. Gives whether it did.
  bool ForEachRows(const std::function<bool(int64_t first, const Tensor& rows)>& visit) const;

  // These throw unless T is the element type.
  template <typename T>
  std::span<const T> values() const {
    RequireDType(DTypeOf<T>());
    return {static_cast<const T*>(data()), static_cast<size_t>(size_)};
  }
  template <typename T>
  std::span<T> mutable_values() {
    RequireDType(DTypeOf<T>());
    return {static_cast<T*>(mutable_data()), static_cast<size_t>(size_)};
  }

  // One element of any type, by its row-major index.
  double At(int64_t index) const;
  // The elements of an integer tensor.
  Ints ToInts() const;

  Tensor Clone() const;
  // Shares the memory.
  Tensor Reshaped(Shape shape) const;
  // Converts as C++ does, and to a narrow type by rounding or wrapping. Shares the memory if there
  // is nothing to convert.
  Tensor ConvertedTo(DType dtype) const;

  // Same type and same bits, so a NaN equals itself.
  bool operator==(const Tensor& other) const;

 private:
  friend class WeightStore;
  struct Source;

  void* Pin() const;
  void RequireDType(DType dtype) const;
  static void RequireSize(const Shape& shape, int64_t size);

  TensorType type_;
  int64_t size_;
  // The values, or the Source of a releasable tensor.
  std::shared_ptr<void> data_;
  // The length of the longest chain of sources behind it. 0 unless it is releasable.
  uint8_t sources_ = 0;
};

using Tensors = std::vector<Tensor>;
using NamedTensors = std::map<std::string, Tensor, std::less<>>;

// Whether no element is NaN or infinite. As fast as reading the memory.
bool AllFinite(const void* data, DType dtype, int64_t count);
inline bool AllFinite(const Tensor& tensor) {
  return AllFinite(tensor.data(), tensor.dtype(), tensor.size());
}

// The coordinates of a row-major index.
Ints Coordinates(int64_t index, const Shape& shape);

}  // namespace netparity
