#include "graph/support/unique_names.h"

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <functional>
#include <utility>

namespace netparity {

// Every plan's graph has such a table, mostly of names that are gone, so it keeps only their
// hashes. Two names with one hash would cost the second a needless suffix.
struct UniqueNames::Claims : absl::flat_hash_map<size_t, int> {};

UniqueNames::UniqueNames() = default;
UniqueNames::UniqueNames(const UniqueNames& other)
    : claims_(other.claims_ ? std::make_unique<Claims>(*other.claims_) : nullptr) {}
UniqueNames::UniqueNames(UniqueNames&& other) noexcept = default;
UniqueNames::~UniqueNames() = default;

UniqueNames& UniqueNames::operator=(UniqueNames other) noexcept {
  claims_ = std::move(other.claims_);
  return *this;
}

std::string UniqueNames::Claim(const std::string& wanted) {
  if (!claims_) claims_ = std::make_unique<Claims>();
  const std::hash<std::string> hash;
  std::string name = wanted;
  while (!claims_->try_emplace(hash(name), 1).second)
    name = wanted + "#" + std::to_string(++(*claims_)[hash(wanted)]);
  return name;
}

}  // namespace netparity
