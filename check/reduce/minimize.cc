#include "check/reduce/minimize.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <utility>

namespace netparity {
namespace {

// One of `parts` runs of the set that fails alone, or else the set without one of them.
std::optional<Subset> Smaller(const Subset& set, size_t parts,
                              const std::function<bool(const Subset&)>& fails) {
  for (const bool drops : {false, true}) {
    for (size_t part = 0; part < parts; ++part) {
      Subset trial;
      for (size_t i = 0; i < set.size(); ++i) {
        if ((i * parts / set.size() == part) != drops) trial.push_back(set[i]);
      }
      if (fails(trial)) return trial;
    }
  }
  return std::nullopt;
}

}  // namespace

Subset Minimize(Subset all, const std::function<bool(const Subset&)>& fails) {
  std::set<Subset> tried;
  const auto fails_anew = [&](const Subset& trial) {
    return tried.insert(trial).second && fails(trial);
  };
  for (size_t parts = 2; all.size() > 1;) {
    parts = std::min(parts, all.size());
    if (std::optional<Subset> smaller = Smaller(all, parts, fails_anew)) {
      // Keeps the runs about as long as they were.
      parts = std::max<size_t>(2, parts * smaller->size() / all.size());
      all = *std::move(smaller);
    } else if (parts == all.size()) {
      break;
    } else {
      parts *= 2;
    }
  }
  return all;
}

}  // namespace netparity
