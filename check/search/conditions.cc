#include "check/search/conditions.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>
#include <utility>

#include "check/search/inputs/draws.h"
#include "graph/error.h"

namespace netparity::search {
namespace {

// A narrower domain, and what it leaves out.
struct Narrowing {
  Domain domain;
  Clause clause;
};

Narrowing Without(const std::string& name, Domain domain, Trait trait) {
  constexpr auto kTexts = std::to_array<const char*>(
      {"{} holds NaN", "{} holds zeros", "{} holds values nearer to 0 than 0.01",
       "values of {} are equal, nearly equal, or exactly at an edge", "a row of {} keeps nothing",
       "a row of {} has a hole", "a row of {} is padded on the left",
       "a row of {} is padded on the right", "{} is given another value than its default"});
  const auto index = static_cast<size_t>(trait);
  domain.without.insert(trait);
  return {domain,
          {fmt::format(fmt::runtime(kTexts.at(index)), name),
           fmt::format("{}:no-{}", name, kTraitNames.at(index))}};
}

Narrowing Within(const std::string& name, Domain domain, ValueRange range, std::string_view what) {
  domain.range = range;
  domain.exceptions.clear();
  return {domain,
          {fmt::format("{} holds {}", name, what),
           fmt::format("{}:[{:.15g},{:.15g}]", name, range.low, range.high)}};
}

std::vector<Narrowing> WholeNarrowings(const std::string& name, const Domain& domain,
                                       const Tensor& witness) {
  constexpr size_t kMostValues = 24;
  std::set<double> values;
  for (int64_t i = 0; i < witness.size(); ++i) values.insert(witness.At(i));
  std::vector<Narrowing> narrowings;
  const auto add_never = [&](double value) {
    Narrowing& narrowing = narrowings.emplace_back(
        domain, Clause{fmt::format("{} holds the value {:.15g}", name, value),
                       fmt::format("{}:never={:.15g}", name, value)});
    narrowing.domain.never.insert(value);
  };
  for (const double value : domain.exceptions) add_never(value);
  const auto [low, high] = domain.range;
  if (low < 0 && high >= 0)
    narrowings.push_back(
        Within(name, domain, {0, high < INT32_MAX ? high : kLargestReal}, "negative values"));
  const bool is_one_row = domain.role == Role::kIndex && values.size() <= kMostValues;
  if (is_one_row) std::ranges::for_each(values, add_never);
  for (const double most : {0x1p31, 0x1p24, 0x1p15, 0x1p8, 0x1p4}) {
    if (most > high || most <= low) continue;
    narrowings.push_back(Within(name, domain, {std::max(low, 1 - most), most - 1},
                                fmt::format("values as large as {:.15g}", most)));
  }
  if (values.size() <= kMostValues && !is_one_row) std::ranges::for_each(values, add_never);
  return narrowings;
}

// The most particular first.
std::vector<Narrowing> NarrowingsOf(const std::string& name, const Domain& domain,
                                    const Tensor& witness) {
  using enum Trait;
  std::vector<Narrowing> narrowings;
  if (domain.role == Role::kMask) {
    for (const Trait trait : {kEmptyRows, kHoles, kLeftPadding, kRightPadding}) {
      if (domain.is_padding || trait == kEmptyRows)
        narrowings.push_back(Without(name, domain, trait));
    }
    return narrowings;
  }
  if (domain.role != Role::kReal) return WholeNarrowings(name, domain, witness);
  for (const Trait trait : {kNan, kZeros, kTies, kTiny})
    narrowings.push_back(Without(name, domain, trait));
  narrowings.push_back(Within(
      name, domain, domain.ordinary,
      fmt::format("values outside [{:g}, {:g}]", domain.ordinary.low, domain.ordinary.high)));
  return narrowings;
}

// For a witness that needs values far beyond the ordinary ones, how far.
std::string HowLarge(const std::string& name, Domain domain, const NamedTensors& witness,
                     const std::function<bool(const NamedTensors&)>& fails) {
  std::string text;
  for (const double most : {1e2, 1e3, 1e4, 1e6}) {
    domain.range = {-most, most};
    NamedTensors smaller = witness;
    smaller.at(name) = Conformed(domain, witness.at(name), kDefaultSeed);
    if (fails(smaller)) break;
    text = fmt::format(" (the witness needs some beyond {:.0f})", most);
  }
  return text;
}

Clause ClauseOf(const std::string& name, const Domain& domain, NamedTensors& witness,
                const std::function<bool(const NamedTensors&)>& fails) {
  if (domain.role == Role::kOverride) return Without(name, domain, Trait::kOverride).clause;
  for (const auto& [narrower, clause] : NarrowingsOf(name, domain, witness.at(name))) {
    NamedTensors simpler = witness;
    simpler.at(name) = Conformed(narrower, witness.at(name), kDefaultSeed);
    if (simpler.at(name) == witness.at(name)) continue;
    if (!fails(simpler)) {
      const bool is_range = domain.role == Role::kReal && narrower.range.high < domain.range.high;
      return {clause.text + (is_range ? HowLarge(name, domain, witness, fails) : ""),
              clause.assumption};
    }
    // Random digits would make a witness no easier to read.
    if (narrower.Allows(Trait::kTies) || !domain.Allows(Trait::kTies)) witness = simpler;
  }
  return {fmt::format("{} has values like the witness's", name)};
}

bool NeedOnlyBeEqual(const std::string& a, const std::string& b, const NamedTensors& ordinary,
                     NamedTensors& witness, const std::function<bool(const NamedTensors&)>& fails) {
  if (witness.at(a).type() != witness.at(b).type()) return false;
  NamedTensors equal = witness;
  equal.at(a) = equal.at(b) = ordinary.at(a);
  if (!fails(equal)) return false;
  witness = equal;
  return true;
}

// Makes the other inputs ordinary. A decoder has dozens, so it takes more at once while that works.
std::vector<std::string> KeepOnlyNeeded(const Domains& domains, const NamedTensors& ordinary,
                                        NamedTensors& witness,
                                        const std::function<bool(const NamedTensors&)>& fails) {
  std::vector<std::pair<std::string, Tensor>> changes;
  for (const auto& [name, domain] : domains) {
    const Tensor& plain = domain.role == Role::kOverride ? domain.default_value : ordinary.at(name);
    if (plain != witness.at(name)) changes.emplace_back(name, plain);
  }
  std::vector<std::string> needed;
  size_t count = 1;
  for (std::span left = changes; !left.empty(); count = std::min(count, left.size())) {
    NamedTensors simpler = witness;
    for (const auto& [name, plain] : left.first(count)) simpler.at(name) = plain;
    if (fails(simpler)) {
      witness = simpler;
      left = left.subspan(std::exchange(count, 2 * count));
    } else if (std::exchange(count, 1) == 1) {
      needed.push_back(left[0].first);
      left = left.subspan(1);
    }
  }
  return needed;
}

// The two sizes of one dimension, between `good` and `bad`, at which the fault sets in.
Clause Boundary(const Dimension& dimension, int64_t good, int64_t bad,
                const std::function<std::optional<bool>(int64_t)>& fails) {
  constexpr int kMostProbes = 12;
  for (int probe = 0; probe < kMostProbes && std::abs(bad - good) > 1; ++probe) {
    const int64_t middle = (good + bad) / 2;
    const std::optional<bool> outcome = fails(middle);
    if (!outcome) break;
    (*outcome ? bad : good) = middle;
  }
  const std::string& name = dimension.name;
  const int64_t away = good < bad ? -1 : 1;
  const bool is_one_sided = std::abs(bad - good) == 1 && fails(good + away) != true &&
                            fails(good + (2 * away)) != true && fails(bad - away) != false;
  if (!is_one_sided) {
    return {fmt::format("{} has some sizes, such as {} but not {}", name, bad, good),
            fmt::format("{0}:[{1},{1}]", name, good)};
  }
  return {fmt::format("{} is {} {}", name, good < bad ? "above" : "below", good),
          fmt::format("{}:[{},{}]", name, good < bad ? std::min<int64_t>(1, good) : good,
                      good < bad ? good : dimension.most)};
}

}  // namespace

std::vector<Clause> ValueClauses(const Domains& domains, const NamedTensors& ordinary,
                                 NamedTensors& witness,
                                 const std::function<bool(const NamedTensors&)>& fails) {
  std::vector<std::string> needed = KeepOnlyNeeded(domains, ordinary, witness, fails);
  // Inputs that are special only together, by being equal, have no trait of their own.
  if (needed.size() == 2 && domains.at(needed[0]).role != Role::kMask &&
      NeedOnlyBeEqual(needed[0], needed[1], ordinary, witness, fails))
    return {{fmt::format("{} and {} hold equal values", needed[0], needed[1])}};
  // A mask with padding is the usual case, and so the last thing to rule out.
  std::ranges::stable_partition(
      needed, [&](const std::string& name) { return domains.at(name).role != Role::kMask; });
  std::vector<Clause> clauses;
  clauses.reserve(needed.size());
  for (const std::string& name : needed)
    clauses.push_back(ClauseOf(name, domains.at(name), witness, fails));
  return clauses;
}

std::vector<Clause> SizeClauses(const Rematches& rematches, Sizes sizes, const Sizes& others,
                                const std::function<std::optional<bool>(const Sizes&)>& fails) {
  std::vector<Clause> clauses;
  for (const Dimension& dimension : rematches.dimensions.open()) {
    const std::string& name = dimension.name;
    if (!rematches.fit.IsFree(name) || sizes.at(name) == others.at(name)) continue;
    const auto fails_at = [&](int64_t size) {
      Sizes changed = sizes;
      changed[name] = size;
      changed = rematches.fit.Related(changed);
      return size > 0 && rematches.dimensions.Allow(changed) ? fails(changed) : std::nullopt;
    };
    const std::optional<bool> elsewhere = fails_at(others.at(name));
    if (elsewhere == true) sizes[name] = others.at(name);
    if (elsewhere == false)
      clauses.push_back(Boundary(dimension, others.at(name), sizes.at(name), fails_at));
  }
  return clauses;
}

}  // namespace netparity::search
