// The one owner of what plans make of a model's weights. Plans that share a store compute and pack
// each weight once, whatever their shapes.
//
//   const Tensor packed = store.Packed(weights, "panels", PackIntoPanels);
//
// A small tensor is known by its contents, and any other by its memory. The store keeps nothing
// alive: a result goes when the last plan that holds it does. Any number of threads may use it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/tensor.h"

namespace netparity {

// Files and passes give each use of a scalar a tensor of its own.
inline constexpr size_t kMostBytesByContents = 256;
// A smaller tensor is not worth letting go of and making again.
inline constexpr size_t kLeastReleasableBytes = 64 << 10;

class WeightStore {
 public:
  using Derive = std::function<Tensor(const Tensors& from)>;
  using DeriveRows = std::function<Tensor(const Tensors& from, int64_t first, int64_t count)>;
  using Pack = std::function<Tensor(const Tensor& weights)>;

  // derive(from), which is of that type. `how` must tell it from every other function. A large
  // result is releasable, and is computed only when its values are needed. With `derive_rows`, some
  // rows of it need no more than those.
  Tensor Derived(const TensorType& type, std::string_view how, const Tensors& from,
                 const Derive& derive, const DeriveRows& derive_rows = nullptr);

  // pack(weights), at once. `format` must tell it from every other function.
  Tensor Packed(const Tensor& weights, std::string_view format, const Pack& pack) {
    return PackedByRows(weights, format, [&](const Tensor& all) { return pack(all.Loaded()); });
  }
  // The same for a function that takes a few rows at a time, so that the weights are not loaded.
  Tensor PackedByRows(const Tensor& weights, std::string_view format, const Pack& pack);

  // test(weights), without reading large weights twice. `what` must tell it from every other test.
  // They may be releasable.
  bool Passes(const Tensor& weights, std::string_view what, bool (*test)(const Tensor&));
  bool IsFinite(const Tensor& weights);

  // How many times it has called a Pack.
  size_t packings() const;

 private:
  struct Entry {
    // Once one of these has gone, another tensor may come to lie at its address.
    std::vector<std::weak_ptr<void>> operands;
    TensorType type;
    std::weak_ptr<void> result;
    uint8_t sources = 0;
    // In place of a result.
    std::optional<bool> passes;

    bool IsCurrent() const;
  };

  static std::string KeyOf(std::string_view how, std::span<const Tensor> from);
  static Entry EntryFor(std::span<const Tensor> from);
  std::optional<Tensor> Find(const std::string& key) const;
  void Keep(std::string key, std::span<const Tensor> from, const Tensor& result);
  // With the mutex held.
  void Insert(std::string key, Entry entry);

  mutable std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
  size_t size_after_sweep_ = 0;
  size_t packings_ = 0;
};

}  // namespace netparity
