#include "graph/weight_store.h"

#include <algorithm>
#include <utility>

namespace netparity {
namespace {

bool GoesByContents(const Tensor& tensor) { return tensor.byte_size() <= kMostBytesByContents; }

void AppendBytes(std::string& key, const void* data, size_t size) {
  key.append(reinterpret_cast<const char*>(&size), sizeof(size));
  key.append(static_cast<const char*>(data), size);
}

}  // namespace

Tensor WeightStore::Derived(const TensorType& type, std::string_view how, const Tensors& from,
                            const Derive& derive, const DeriveRows& derive_rows) {
  std::string key = KeyOf("derived " + std::string(how), from);
  if (const std::optional<Tensor> found = Find(key)) return *found;
  const auto make = [derive, from] {
    Tensor result = derive(from).Loaded();
    // The result stands in for weights of its own size. Other shapes may take other parts of a
    // larger table.
    for (const Tensor& operand : from) {
      if (operand.size() == result.size()) operand.Release();
    }
    return result;
  };
  // A reshaped tensor asks for parts that need not be whole rows.
  const auto make_part = [derive_rows, from, type](int64_t first, int64_t count) {
    const int64_t width = ElementCount(type.shape, 1, type.rank());
    const int64_t rows = ((first % width) + count + width - 1) / width;
    return derive_rows(from, first / width, rows)
        .Reshaped({rows * width})
        .Rows(first % width, count);
  };
  // Making and freeing a chain of releasable tensors is recursive.
  constexpr int kLongestChain = 16;
  int chain = 0;
  for (const Tensor& operand : from) chain = std::max<int>(chain, operand.sources_);
  Tensor result =
      type.byte_size() < kLeastReleasableBytes || chain == kLongestChain
          ? make()
          : Tensor::Releasable(type, make, nullptr, derive_rows ? make_part : Tensor::MakePart());
  if (result.sources_ > 0) result.sources_ += chain;
  Keep(std::move(key), from, result);
  return result;
}

Tensor WeightStore::PackedByRows(const Tensor& weights, std::string_view format, const Pack& pack) {
  std::string key = KeyOf("packed " + std::string(format), {&weights, 1});
  if (const std::optional<Tensor> found = Find(key)) return *found;
  Tensor packed = pack(weights);
  Keep(std::move(key), {&weights, 1}, packed);
  const std::scoped_lock lock(mutex_);
  ++packings_;
  return packed;
}

bool WeightStore::Passes(const Tensor& weights, std::string_view what,
                         bool (*test)(const Tensor&)) {
  if (weights.byte_size() < kLeastReleasableBytes) return test(weights);
  std::string key = KeyOf("test " + std::string(what), {&weights, 1});
  {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(key);
    if (found != entries_.end() && found->second.IsCurrent()) return found->second.passes == true;
  }
  const bool passes = test(weights);
  Entry entry = EntryFor({&weights, 1});
  entry.passes = passes;
  const std::scoped_lock lock(mutex_);
  Insert(std::move(key), std::move(entry));
  return passes;
}

bool WeightStore::IsFinite(const Tensor& weights) {
  return !IsFloat(weights.dtype()) ||
         Passes(weights, "finite", [](const Tensor& all) { return AllFinite(all.Loaded()); });
}

size_t WeightStore::packings() const {
  const std::scoped_lock lock(mutex_);
  return packings_;
}

bool WeightStore::Entry::IsCurrent() const {
  return (passes.has_value() || !result.expired()) &&
         std::ranges::none_of(operands, &std::weak_ptr<void>::expired);
}

std::string WeightStore::KeyOf(std::string_view how, std::span<const Tensor> from) {
  std::string key;
  AppendBytes(key, how.data(), how.size());
  for (const Tensor& operand : from) {
    key += static_cast<char>(operand.dtype());
    AppendBytes(key, operand.shape().data(), operand.shape().size() * sizeof(int64_t));
    if (GoesByContents(operand)) {
      AppendBytes(key, operand.data(), operand.byte_size());
    } else {
      const auto address = reinterpret_cast<uintptr_t>(operand.data_.get());
      AppendBytes(key, &address, sizeof(address));
    }
  }
  return key;
}

WeightStore::Entry WeightStore::EntryFor(std::span<const Tensor> from) {
  Entry entry;
  for (const Tensor& operand : from) {
    if (!GoesByContents(operand)) entry.operands.emplace_back(operand.data_);
  }
  return entry;
}

std::optional<Tensor> WeightStore::Find(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(key);
  if (found == entries_.end() || !found->second.IsCurrent()) return std::nullopt;
  Tensor result(found->second.type, found->second.result.lock());
  result.sources_ = found->second.sources;
  return result.data_ ? std::optional(result) : std::nullopt;
}

void WeightStore::Keep(std::string key, std::span<const Tensor> from, const Tensor& result) {
  Entry entry = EntryFor(from);
  entry.type = result.type();
  entry.result = result.data_;
  entry.sources = result.sources_;
  const std::scoped_lock lock(mutex_);
  Insert(std::move(key), std::move(entry));
}

void WeightStore::Insert(std::string key, Entry entry) {
  entries_.insert_or_assign(std::move(key), std::move(entry));
  if (entries_.size() < 2 * size_after_sweep_) return;
  std::erase_if(entries_, [](const auto& pair) { return !pair.second.IsCurrent(); });
  size_after_sweep_ = entries_.size();
}

}  // namespace netparity
