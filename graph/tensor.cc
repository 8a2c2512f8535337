#include "graph/tensor.h"

#include <cmath>
#include <cstring>
#include <functional>
#include <mutex>
#include <new>

#include "graph/error.h"
#include "graph/narrow_types.h"
#include "graph/support/aligned.h"
#include "graph/support/limits.h"

namespace netparity {
namespace {

// Small tensors end exactly where their block does, so that a sanitizer sees any overrun.
constexpr std::align_val_t kAlignment{64};
constexpr int64_t kMostSmallBytes = 64 << 10;

std::shared_ptr<void> Allocate(int64_t bytes) {
  RequireRoom(static_cast<double>(bytes), "a tensor");
  void* memory =
      bytes > kMostSmallBytes ? AllocateAligned(bytes) : ::operator new(bytes, kAlignment);
  CountMemory(bytes);
  return {memory, [bytes](void* data) {
            if (bytes > kMostSmallBytes) {
              FreeAligned(data);
            } else {
              ::operator delete(data, kAlignment);
            }
            CountMemory(-bytes);
          }};
}

// Tests the exponent bits without a branch, so that the loop vectorises.
[[gnu::target_clones("avx2", "default")]] bool AllFinite32(const void* data, int64_t count) {
  constexpr uint32_t kExponent = 0x7F800000;
  const auto* bytes = static_cast<const std::byte*>(data);
  uint32_t largest = 0;
  for (int64_t i = 0; i < count; ++i) {
    uint32_t bits = 0;
    std::memcpy(&bits, bytes + (i * sizeof(bits)), sizeof(bits));
    largest = std::max(largest, bits & kExponent);
  }
  return largest != kExponent;
}

}  // namespace

Tensor::Tensor(TensorType type)
    : type_(std::move(type)),
      size_(type_.element_count()),
      data_(Allocate(static_cast<int64_t>(byte_size()))) {}

struct Tensor::Source {
  std::function<Tensor()> make;
  MakePart make_part;
  std::mutex mutex;
  std::shared_ptr<void> held;
  // Someone else may still hold them.
  std::weak_ptr<void> released;
  bool is_pinned = false;

  bool GoesByParts() {
    const std::scoped_lock lock(mutex);
    return make_part && !held;
  }

  // NOLINTNEXTLINE(misc-no-recursion): WeightStore keeps chains of sources short.
  std::shared_ptr<void> Load(bool pins) {
    const std::scoped_lock lock(mutex);
    if (!held) held = released.lock();
    if (!held) held = make().Loaded().data_;
    is_pinned = is_pinned || pins;
    return held;
  }
};

Tensor Tensor::Releasable(TensorType type, std::function<Tensor()> make, const Tensor* values,
                          MakePart make_part) {
  const auto source = std::make_shared<Source>();
  source->make_part = std::move(make_part);
  source->make = std::move(make);
  if (values != nullptr) source->held = values->Loaded().data_;
  Tensor tensor(std::move(type), source);
  tensor.sources_ = 1;
  return tensor;
}

// NOLINTNEXTLINE(misc-no-recursion): as above.
Tensor Tensor::Loaded() const {
  if (sources_ == 0) return *this;
  return {type_, static_cast<Source*>(data_.get())->Load(/*pins=*/false)};
}

void* Tensor::Pin() const { return static_cast<Source*>(data_.get())->Load(/*pins=*/true).get(); }

void Tensor::Release() const {
  if (sources_ == 0) return;
  Source& source = *static_cast<Source*>(data_.get());
  const std::scoped_lock lock(source.mutex);
  if (source.held && !source.is_pinned) source.released = std::exchange(source.held, nullptr);
}

Tensor Tensor::Rows(int64_t first, int64_t count) const {
  TensorType type = type_;
  type.shape.at(0) = count;
  const int64_t start = first * ElementCount(shape(), 1, type.rank());
  if (auto* source = static_cast<Source*>(data_.get()); sources_ > 0 && source->GoesByParts())
    return source->make_part(start, type.element_count()).Reshaped(type.shape);
  const std::shared_ptr<void> whole = Loaded().data_;
  return {std::move(type), std::shared_ptr<void>(whole, static_cast<std::byte*>(whole.get()) +
                                                            (start * ByteSize(dtype())))};
}

bool Tensor::ForEachRows(const std::function<bool(int64_t, const Tensor&)>& visit) const {
  constexpr int64_t kElements = 1 << 17;
  const int64_t rows = shape().at(0);
  const int64_t step = std::max<int64_t>(1, kElements * rows / std::max<int64_t>(size_, 1));
  for (int64_t first = 0; first < rows; first += step) {
    if (!visit(first, Rows(first, std::min(step, rows - first)))) return false;
  }
  return true;
}

Tensor Tensor::Filled(TensorType type, double value) {
  const DType dtype = std::exchange(type.dtype, WideType(type.dtype));
  Tensor tensor(std::move(type));
  DispatchDType(tensor.dtype(), [&]<typename T> {
    std::ranges::fill(tensor.mutable_values<T>(), static_cast<T>(value));
  });
  return tensor.ConvertedTo(dtype);
}

double Tensor::At(int64_t index) const {
  if (IsNarrow(dtype())) {
    const auto* element = static_cast<const std::byte*>(data()) + (index * ByteSize(dtype()));
    const Tensor wide = Decoded(Borrowing({dtype(), {}}, const_cast<std::byte*>(element)));
    return wide.ConvertedTo(DType::kF64).values<double>()[0];
  }
  return DispatchDType(dtype(),
                       [&]<typename T> { return static_cast<double>(values<T>()[index]); });
}

Ints Tensor::ToInts() const {
  Require(IsInteger(dtype()), "expected integers, got {}", type_);
  const Tensor wide = ConvertedTo(DType::kI64);
  return {wide.values<int64_t>().begin(), wide.values<int64_t>().end()};
}

Tensor Tensor::Clone() const {
  Tensor copy(type_);
  std::memcpy(copy.mutable_data(), Loaded().data(), byte_size());
  return copy;
}

Tensor Tensor::Reshaped(Shape shape) const {
  RequireSize(shape, size_);
  Tensor view = *this;
  view.type_.shape = std::move(shape);
  return view;
}

Tensor Tensor::ConvertedTo(DType dtype) const {
  if (dtype == type_.dtype) return *this;
  Tensor loaded = IsNarrow(type_.dtype) ? Decoded(*this) : Loaded();
  if (IsNarrow(dtype)) return Encoded(loaded, dtype);
  if (dtype == loaded.dtype()) return loaded;
  Tensor result(TensorType{dtype, shape()});
  DispatchDType(loaded.dtype(), [&]<typename From> {
    DispatchDType(dtype, [&]<typename To> {
      std::ranges::transform(loaded.values<From>(), result.mutable_values<To>().begin(),
                             [](From value) { return static_cast<To>(value); });
    });
  });
  return result;
}

bool Tensor::operator==(const Tensor& other) const {
  return type_ == other.type_ &&
         (data_ == other.data_ ||
          std::memcmp(Loaded().data(), other.Loaded().data(), byte_size()) == 0);
}

void Tensor::RequireDType(DType dtype) const {
  if (dtype != type_.dtype) FailInternal("a tensor of type {} was read as {}", type_, dtype);
}

void Tensor::RequireSize(const Shape& shape, int64_t size) {
  const int64_t needed = ElementCount(shape);
  if (size != needed) Fail("shape {} needs {} values, got {}", ToString(shape), needed, size);
}

bool AllFinite(const void* data, DType dtype, int64_t count) {
  if (dtype == DType::kF32) return AllFinite32(data, count);
  if (dtype != DType::kF64) return true;
  return std::ranges::all_of(std::span(static_cast<const double*>(data), count),
                             [](double value) { return std::isfinite(value); });
}

Ints Coordinates(int64_t index, const Shape& shape) {
  Ints coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    coordinates[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return coordinates;
}

}  // namespace netparity
