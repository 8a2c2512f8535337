#include "graph/support/unique_names.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>

#include <cstddef>
#include <functional>
#include <utility>

namespace netparity {

// Every plan's graph has such a table, mostly of names that are gone, so it keeps only their
// hashes. Two names with one hash would cost the second a needless suffix.
struct UniqueNames::Claims {
  absl::flat_hash_set<size_t> taken;
  // For those that were wanted more than once.
  absl::flat_hash_map<size_t, int> last_suffixes;
};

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
  const size_t own = hash(wanted);
  if (claims_->taken.insert(own).second) return wanted;
  int& suffix = claims_->last_suffixes.try_emplace(own, 1).first->second;
  while (true) {
    std::string name = absl::StrCat(wanted, "#", ++suffix);
    if (claims_->taken.insert(hash(name)).second) return name;
  }
}

}  // namespace netparity
