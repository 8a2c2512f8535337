#include "check/search/inputs/domains.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "check/numerics/compare.h"
#include "check/search/inputs/uses.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::search {
namespace {

using Uses = std::vector<Use>;

// Large enough for a time in milliseconds.
double LargestInteger(DType dtype) { return dtype == DType::kI32 ? INT32_MAX : 0x1p41; }

// Whether a word of the name ends in one of these, or in its plural.
bool IsNamed(std::string_view given, std::initializer_list<std::string_view> endings) {
  const std::string name = absl::AsciiStrToLower(given);
  for (std::string_view word : absl::StrSplit(name, absl::ByAnyChar("_-.:/ 0123456789"))) {
    if (word.ends_with('s')) word.remove_suffix(1);
    if (std::ranges::any_of(endings, [&](auto ending) { return word.ends_with(ending); }))
      return true;
  }
  return false;
}

void AddLandmarks(const Graph& graph, std::set<double>& landmarks) {
  constexpr int64_t kMostElements = 16;
  for (const Node& node : graph.nodes()) {
    if (node.Is<Unary>()) landmarks.insert({node.As<Unary>().alpha, node.As<Unary>().beta});
    if (!node.is_computed() || !IsOneOf<Binary, Compare>(node.op())) continue;
    for (const Value input : node.inputs()) {
      // A bias is no landmark, but each of a tree's thresholds is.
      const int64_t most = node.Is<Compare>() ? kMostElements : 1;
      if (!input.is_constant() || input.type().element_count() > most) continue;
      const Tensor values = EvaluateConstant(input);
      for (int64_t i = 0; i < values.size(); ++i) {
        if (std::abs(values.At(i)) <= kLargestReal) landmarks.insert(values.At(i));
      }
    }
  }
  std::erase_if(landmarks, [](double value) { return std::abs(value) > kLargestReal; });
}

// A model that only compares an input, as a tree does, has a way for a missing value too.
bool HandlesNan(const Uses& uses) {
  const auto compares = [](const Use& use) { return use.node->Is<Compare>(); };
  const auto tests = [&](const Use& use) {
    return compares(use) && use.node->input(0) == use.node->input(1);
  };
  return std::ranges::any_of(uses, tests) || (!uses.empty() && std::ranges::all_of(uses, compares));
}

Domain MaskDomain(Value input, std::string_view name, const Uses& uses) {
  Domain domain = {
      .role = Role::kMask,
      .range = {0, 1},
      .is_padding = input.rank() > 1 && (input.dtype() != DType::kBool || IsNamed(name, {"mask"}))};
  const auto is_added = [](const Use& use) {
    return use.node->op() == Op(Binary{BinaryKind::kAdd}) && !use.OtherConstant();
  };
  if (IsFloat(input.dtype()) && !uses.empty() && std::ranges::all_of(uses, is_added))
    domain.range = {-1e4, 0};
  if ((name.ends_with("attention_mask") || name == "input_mask") && input.rank() == 2)
    domain.without = {Trait::kHoles, Trait::kEmptyRows};
  domain.ordinary = domain.range;
  return domain;
}

// Adds what the model tests for, and gives whether it handles any negative value.
bool NoteTests(const Uses& uses, Domain& domain) {
  bool handles_negatives = false;
  for (const Use& use : uses) {
    const std::optional<Tensor> other = use.OtherConstant();
    if (!other || other->size() != 1) continue;
    const double value = other->At(0);
    const Op& op = use.node->op();
    if (op == Op(Compare{CompareKind::kEqual})) {
      domain.exceptions.insert(value);
    } else if (use.node->Is<Compare>() || op == Op(Binary{BinaryKind::kMax})) {
      // x < 0 and x >= 0 ask for the sign. x > 0 only asks whether it is padding.
      const bool holds_at_edge = (op == Op(Compare{CompareKind::kLess})) == (use.operand == 1);
      handles_negatives |= value < 0 || (value == 0 && (use.node->Is<Binary>() || !holds_at_edge));
      if (use.node->Is<Compare>() && value > 0) domain.exceptions.insert({value, value + 1});
    }
  }
  // Where one negative value has a meaning, the rest have none.
  return handles_negatives && (domain.exceptions.empty() || *domain.exceptions.begin() >= 0);
}

Domain IndexDomain(Value input, const Uses& uses, const Indexing& indexing) {
  const double largest = IsFloat(input.dtype()) ? kLargestReal : LargestInteger(input.dtype());
  const bool has_end = indexing.range.high < 0x1p40;
  const double high = has_end ? indexing.range.high : largest;
  Domain domain = {.role = Role::kIndex, .range = {std::max(indexing.range.low, -high - 1), high}};
  domain.ordinary = {std::max(domain.range.low, 0.0), has_end ? high : 1000};
  const bool handles_negatives = NoteTests(uses, domain);
  // Picking from the end is common on data, and means nothing in a table of tokens.
  const bool may_count_back = indexing.picks_data && domain.ordinary.low == 0 &&
                              (domain.exceptions.empty() || *domain.exceptions.begin() >= 0);
  if (handles_negatives || may_count_back) {
    domain.range.low = std::min(domain.range.low, -high - 1);
  } else if (!domain.exceptions.empty() && *domain.exceptions.begin() < 0) {
    domain.range.low = domain.ordinary.low;
  }
  return domain;
}

// The count of the positions that it is compared with, or 0.
double PositionsMet(const Uses& uses) {
  double count = 0;
  for (const Use& use : uses) {
    const std::optional<Tensor> other =
        use.node->Is<Compare>() ? use.OtherConstant() : std::nullopt;
    if (!other || other->size() < 2) continue;
    const auto size = static_cast<double>(other->size());
    if (other->At(0) == 0 && other->At(other->size() - 1) == size - 1)
      count = std::max(count, size);
  }
  return count;
}

Domain WholeDomain(Value input, std::string_view name, const Uses& uses, double longest) {
  const std::optional<Indexing> indexing = IndexingOf(input);
  const double largest = LargestInteger(input.dtype());
  Domain domain = indexing ? IndexDomain(input, uses, *indexing)
                           : Domain{Role::kInteger, {-largest, largest}, {0, 1}};
  if (IsNamed(name, {"position", "posid"})) {
    constexpr double kLongContext = 0x1p17;
    domain.role = Role::kPositions;
    domain.range = {indexing ? domain.ordinary.low : 0, std::min(domain.range.high, kLongContext)};
    domain.ordinary = domain.range;
  } else if (!indexing && (name.ends_with("input_ids") || IsNamed(name, {"token"}))) {
    constexpr double kLargeVocabulary = 0x1p20;
    domain = IndexDomain(input, uses, {{0, kLargeVocabulary}, /*picks_data=*/false});
  } else if (IsNamed(name, {"length", "len"})) {
    const double positions = PositionsMet(uses);
    const double low = indexing ? domain.ordinary.low : 0;
    const double high = std::clamp(positions > 0 ? positions : longest, low, domain.range.high);
    domain = {Role::kLength, {low, high}, {std::clamp(1.0, low, high), high}};
  }
  return domain;
}

// Some functions give NaN outside a range, and an input that goes straight into one stays inside
// it.
void KeepDefined(const Uses& uses, Domain& domain) {
  for (const Use& use : uses) {
    if (!use.node->Is<Unary>()) continue;
    const UnaryTraits& traits = use.node->As<Unary>().traits();
    if (std::isfinite(traits.most)) domain.ordinary = {traits.least, traits.most};
    if (traits.least > 0) domain.ordinary = {traits.least, traits.least + 4};
  }
}

void KeepWithin(const DTypeTraits& type, Domain& domain) {
  const auto within = [&](ValueRange range) {
    const auto low = static_cast<double>(type.lowest);
    const auto high = static_cast<double>(type.highest);
    return ValueRange{std::clamp(range.low, low, high), std::clamp(range.high, low, high)};
  };
  domain.range = within(domain.range);
  // Bytes are mostly pixels or samples, which use their whole range.
  domain.ordinary =
      domain.role == Role::kInteger && type.bits <= 16 ? domain.range : within(domain.ordinary);
  std::erase_if(domain.exceptions,
                [&](double value) { return value < type.lowest || value > type.highest; });
}

Domain InferDomain(Value input, std::string_view name, double longest) {
  // At 0 the draws are those that ONNX's evaluator would fold a seeded node to.
  if (input.name() == kRandomSeed) return {Role::kInteger, {1, INT32_MAX}, {1, INT32_MAX}};
  const Uses uses = UsesOf(input);
  const bool is_flag =
      !IsFloat(input.dtype()) && IsNamed(name, {"valid", "keep", "padding", "flag"});
  if (input.dtype() == DType::kBool || is_flag || IsNamed(name, {"mask"}) || BecomesBias(input))
    return MaskDomain(input, name, uses);
  if (!IsFloat(input.dtype())) return WholeDomain(input, name, uses, longest);
  Domain domain;
  KeepDefined(uses, domain);
  if (const std::optional<Indexing> indexing = IndexingOf(input)) {
    domain.range = indexing->range;
    domain.ordinary = {std::max(domain.range.low, -2.0),
                       domain.range.high < 0x1p40 ? domain.range.high : 2};
  }
  if (!HandlesNan(uses)) domain.without.insert(Trait::kNan);
  return domain;
}

// An assumption only takes values away, unless it contradicts what was inferred.
void Narrow(Domain& domain, ValueRange range) {
  const ValueRange both = {std::max(range.low, domain.range.low),
                           std::min(range.high, domain.range.high)};
  domain.range = both.low <= both.high ? both : range;
  const auto [low, high] = domain.range;
  constexpr double kWidestOrdinary = 1e4;
  const ValueRange plain = {std::max(low, domain.ordinary.low),
                            std::min(high, domain.ordinary.high)};
  if (domain.role == Role::kReal && high - low <= kWidestOrdinary) {
    domain.ordinary = domain.range;
  } else {
    domain.ordinary =
        plain.low < plain.high ? plain : ValueRange{low, std::min(high, low + kWidestOrdinary)};
  }
  std::erase_if(domain.exceptions,
                [&](double value) { return value < range.low || value > range.high; });
  domain.without.insert(Trait::kNan);
}

// Plain draws stay as they were, if they fit.
void Limit(Domain& domain, ValueRange range) {
  const ValueRange plain = {std::max(range.low, domain.ordinary.low),
                            std::min(range.high, domain.ordinary.high)};
  Narrow(domain, range);
  if (plain.low < plain.high) domain.ordinary = plain;
}

void Assume(Domain& domain, const Assumption& assumption) {
  if (assumption.range) Narrow(domain, *assumption.range);
  domain.without.insert(assumption.without.begin(), assumption.without.end());
  domain.never = assumption.never;
  if (domain.role != Role::kMask) return;
  const auto is_barred = [&](double value) {
    return domain.never.contains(value) || (value == 0 && !domain.Allows(Trait::kZeros));
  };
  if (is_barred(domain.range.low)) domain.range.low = domain.range.high;
  if (is_barred(domain.range.high)) domain.range.high = domain.range.low;
}

// --val-range says what the values are, whatever was inferred.
void Restrict(Domain& domain, ValueRange range) {
  const bool is_mask = domain.role == Role::kMask && range.low == domain.range.low &&
                       range.high == domain.range.high;
  if (domain.role == Role::kMask && !is_mask) domain.role = Role::kInteger;
  domain.range = domain.ordinary = range;
  domain.exceptions.clear();
  domain.without.insert(Trait::kNan);
}

double LongestExtent(const Graph& model) {
  int64_t longest = 0;
  for (const Value input : model.inputs()) {
    for (int64_t axis = 1; axis < input.rank(); ++axis)
      longest = std::max(longest, input.shape()[axis]);
  }
  return longest > 1 ? static_cast<double>(longest) : 1000;
}

std::string MaskText(const Domain& domain) {
  std::vector<std::string_view> patterns;
  for (const auto& [trait, text] :
       {std::pair(Trait::kLeftPadding, "padding on the left"),
        std::pair(Trait::kRightPadding, "padding on the right"), std::pair(Trait::kHoles, "holes"),
        std::pair(Trait::kEmptyRows, "empty rows")}) {
    if (domain.Allows(trait)) patterns.emplace_back(text);
  }
  return fmt::format("a mask of {:g} and {:g}{}{}", domain.range.low, domain.range.high,
                     patterns.empty() ? "" : ", with ", fmt::join(patterns, ", "));
}

}  // namespace

std::string format_as(const Domain& domain) {
  if (domain.role == Role::kMask) return MaskText(domain);
  if (domain.role == Role::kOverride) return "values around its default";
  constexpr auto kNouns =
      std::to_array<std::string_view>({"numbers", "integers", "indices", "positions", "lengths"});
  const auto [low, high] = domain.range;
  std::string text = high == kLargestReal && low == -high
                         ? "any finite numbers"
                         : fmt::format("{0} from {1:.{3}g} to {2:.{3}g}",
                                       kNouns.at(static_cast<size_t>(domain.role)), low, high,
                                       domain.role == Role::kReal ? 9 : 19);
  for (const double value : domain.exceptions) {
    if (value < low || value > high) text += fmt::format(", or {:.9g}", value);
  }
  if (domain.role == Role::kReal && domain.Allows(Trait::kNan)) text += ", or NaN";
  for (const auto& [trait, words] :
       {std::pair(Trait::kZeros, ", never 0"), std::pair(Trait::kTiny, ", never tiny"),
        std::pair(Trait::kTies, ", with no ties")}) {
    if (!domain.Allows(trait)) text += words;
  }
  for (const double value : domain.never) text += fmt::format(", never {:.9g}", value);
  return text;
}

Domains InferDomains(const Graph& model, const InputOptions& inputs, const Assumptions& assumptions,
                     const DomainHints& hints) {
  std::set<double> landmarks;
  AddLandmarks(model, landmarks);
  if (hints.candidate != nullptr) AddLandmarks(*hints.candidate, landmarks);
  const double longest =
      hints.longest > 0 ? static_cast<double>(hints.longest) : LongestExtent(model);
  Domains domains;
  for (const Value input : model.inputs()) {
    const std::string& name = input.name();
    if (inputs.given.contains(name)) continue;
    Domain domain =
        hints.default_values.contains(name)
            ? Domain{.role = Role::kOverride, .default_value = hints.default_values.at(name)}
            : InferDomain(input, hints.aliases.contains(name) ? hints.aliases.at(name) : name,
                          longest);
    if (model.narrow_types().contains(name))
      KeepWithin(TraitsOf(model.narrow_types().at(name)), domain);
    if (hints.limits.contains(name) &&
        !(assumptions.of.contains(name) && assumptions.of.at(name).range))
      Limit(domain, hints.limits.at(name));
    domain.landmarks.assign(landmarks.begin(), landmarks.end());
    if (assumptions.of.contains(name)) Assume(domain, assumptions.of.at(name));
    if (inputs.ranges.contains(name)) {
      Restrict(domain, inputs.ranges.at(name));
      if (IsFloat(input.dtype())) domain.role = Role::kReal;
    }

    domains.emplace(name, std::move(domain));
  }
  return domains;
}

}  // namespace netparity::search
