#include "check/search/inputs/draws.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>

#include "check/search/inputs/real_kinds.h"

namespace netparity::search {
namespace {

using Numbers = std::span<double>;

constexpr int kWholeKinds = 12;
constexpr int kMaskKinds = 9;

double Between(double low, double high, Random& random) {
  return std::min(std::floor(random.Uniform(std::ceil(low), std::floor(high) + 1)),
                  std::floor(high));
}

template <typename Range>
double OneOf(const Range& values, Random& random) {
  return values.empty() ? 0 : *std::next(values.begin(), random.Word() % values.size());
}

size_t RowLength(const Shape& shape) { return shape.empty() ? 1 : shape.back(); }

// `common` is the same for all the elements of a tensor.
double WholeNumber(const Domain& domain, int kind, double common, Random& random) {
  const auto [low, high] = domain.range;
  const auto within = [&](double reach) {
    const double centre = std::clamp(0.0, low, high);
    return Between(std::max(low, centre - reach), std::min(high, centre + reach), random);
  };
  const bool is_plain = random.Word() % 3 == 0;
  switch (kind) {
    case 1:
      if (is_plain) return within(8);
      if (!domain.exceptions.empty() && random.Word() % 2 == 0)
        return OneOf(domain.exceptions, random);
      return std::round(OneOf(domain.landmarks, random)) + Between(-1, 1, random);
    case 2:
      return within(8);
    case 3:
      return random.Word() % 2 == 0 ? high - Between(0, 1, random) : low + Between(0, 1, random);
    case 4:
      return within(300);
    case 5:
      return common;
    case 6:
      return within(2);
    case 7:
      return within(std::exp2(random.Uniform(0, 42)));
    case 8:
      return Between(0, 40, random);
    case 9:
      return std::round(OneOf(domain.landmarks, random)) * Between(-3, 3, random);
    case 10:
      return is_plain ? within(8) : std::clamp(0.0, low, high);
    default:
      return Between(low, high, random);
  }
}

void FillWhole(const Domain& domain, const Shape& shape, int kind, Random& random, Numbers values) {
  const double common = WholeNumber(domain, 1 + static_cast<int>(random.Word() % 4), 0, random);
  // Positions mostly count up, from the start or from where a cache ends.
  const bool counts = domain.role == Role::kPositions && kind % 3 == 0;
  const auto length = static_cast<double>(RowLength(shape));
  const auto [low, high] = domain.range;
  const double first =
      kind == kOrdinaryKind ? low : Between(low, std::max(low, high - length + 1), random);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = counts ? first + static_cast<double>(i % RowLength(shape))
                       : WholeNumber(domain, kind, common, random);
  }
}

// Sets a row to 1 where it keeps an element. Ordinary masks pad all rows but the first of several.
void FillMaskRow(int kind, bool is_first, Random& random, Numbers row) {
  const auto length = static_cast<double>(row.size());
  const double padding = Between(std::min(1.0, length - 1), length - 1, random);
  const double place = Between(0, length - 1, random);
  const bool is_empty = random.Word() % 2 == 0;
  for (size_t index = 0; index < row.size(); ++index) {
    const auto i = static_cast<double>(index);
    const auto keeps = std::to_array<bool>({
        is_first || i < length - padding,
        i >= padding,
        random.Word() % 2 == 0,
        !is_empty && i < length - padding,
        true,
        i < length - padding,
        i == place,
        i != place,
        false,
    });
    static_assert(keeps.size() == kMaskKinds);
    row[index] = keeps.at(kind) ? 1 : 0;
  }
}

void FillMask(const Domain& domain, const Shape& shape, int kind, Random& random, Numbers values) {
  constexpr int kRandomKind = 2;
  if (kind == kOrdinaryKind && !domain.is_padding) kind = kRandomKind;
  const size_t length = RowLength(shape);
  for (size_t start = 0; start < values.size(); start += length)
    FillMaskRow(kind, start == 0 && length < values.size(), random, values.subspan(start, length));
  for (double& value : values) value = value == 0 ? domain.range.low : domain.range.high;
}

void FillOverride(const Domain& domain, Random& random, Numbers values) {
  const Tensor& usual = domain.default_value;
  for (int64_t i = 0; i < usual.size(); ++i) {
    const double value = usual.At(i);
    if (IsFloat(usual.dtype())) {
      values[i] = value == 0 ? random.Uniform(0, 1) : value * std::exp2(random.Uniform(-1, 1));
    } else {
      values[i] = usual.dtype() == DType::kBool ? Between(0, 1, random)
                                                : value + Between(value == 0 ? 0 : -1, 1, random);
    }
  }
}

void ConformMaskRow(const Domain& domain, Numbers row) {
  const double keep = domain.range.high;
  auto first = std::ranges::find(row, keep);
  if (first == row.end()) {
    if (domain.Allows(Trait::kEmptyRows)) return;
    first = row.begin();
    *first = keep;
  }
  const auto end = std::ranges::find(std::views::reverse(row), keep).base();
  if (!domain.Allows(Trait::kHoles)) std::fill(first, end, keep);
  if (!domain.Allows(Trait::kLeftPadding)) std::fill(row.begin(), first, keep);
  if (!domain.Allows(Trait::kRightPadding)) std::fill(end, row.end(), keep);
}

double ConformedNumber(const Domain& domain, double value, bool is_whole, Random& random) {
  const auto [low, high] =
      is_whole ? ValueRange{std::ceil(domain.range.low), std::floor(domain.range.high)}
               : domain.range;
  const auto is_barred = [&](double x) {
    if (std::isnan(x)) return is_whole || !domain.Allows(Trait::kNan);
    const auto is_same = [&](double never) {
      return is_whole ? x == never : static_cast<float>(x) == static_cast<float>(never);
    };
    return (x == 0 && !domain.Allows(Trait::kZeros)) ||
           std::ranges::any_of(domain.never, is_same) ||
           (std::abs(x) < kLeastOrdinary && !domain.Allows(Trait::kTiny));
  };
  if (!is_whole && !domain.Allows(Trait::kTies)) {
    value += random.Uniform(-1e-3, 1e-3) * (value == 0 ? 1 : std::abs(value));
    // The ends of the range are round numbers too.
    if (value < low || value > high)
      value = random.Uniform(domain.ordinary.low, domain.ordinary.high);
  }
  if (!std::isnan(value) && !domain.exceptions.contains(value))
    value = std::clamp(value, low, high);
  constexpr int kMostTries = 64;
  for (int tries = 0; tries < kMostTries && is_barred(value); ++tries) {
    const auto [from, to] = tries < kMostTries / 2 ? domain.ordinary : domain.range;
    value = is_whole ? Between(from, to, random) : random.Uniform(from, to);
  }
  return value;
}

// Takes float64, and may change it.
Tensor ConformedTo(const Domain& domain, DType dtype, Tensor wide, uint64_t seed) {
  Random random(seed, /*stream=*/1);
  const Numbers values = wide.mutable_values<double>();
  if (domain.role == Role::kMask) {
    const size_t length = RowLength(wide.shape());
    for (size_t start = 0; start < values.size(); start += length)
      ConformMaskRow(domain, values.subspan(start, length));
  } else {
    for (double& value : values) value = ConformedNumber(domain, value, !IsFloat(dtype), random);
  }
  return wide.ConvertedTo(dtype);
}

}  // namespace

int KindCount(const Domain& domain) {
  if (domain.role == Role::kReal) return RealKindCount();
  if (domain.role == Role::kOverride) return 1;
  return domain.role == Role::kMask ? kMaskKinds : kWholeKinds;
}

Tensor Draw(const Domain& domain, const TensorType& type, int kind, DrawSeeds seeds) {
  ValueRange plain = domain.ordinary;
  if (kind == kPositiveKind && domain.role == Role::kInteger) plain = {1, 9};
  if (kind == kPositiveKind && domain.role == Role::kReal && plain.high > 0)
    plain.low = std::max(plain.low, plain.high / 100);
  kind = std::max(kind, 0) % KindCount(domain);
  Tensor wide(TensorType{DType::kF64, type.shape});
  const Numbers values = wide.mutable_values<double>();
  Random random(seeds.own);
  if (domain.role == Role::kMask) {
    FillMask(domain, type.shape, kind, random, values);
  } else if (domain.role == Role::kOverride) {
    FillOverride(domain, random, values);
  } else if (kind == kOrdinaryKind && domain.role != Role::kPositions) {
    wide = RandomTensor(type, plain, seeds.own).ConvertedTo(DType::kF64);
  } else if (domain.role == Role::kReal) {
    FillReals(domain, type.shape, kind, seeds, values);
    // An input is float64 for the sake of what float32 cannot hold, such as a time in seconds.
    for (double& value : values)
      value *= type.dtype == DType::kF64 && std::abs(value) > 5e5 ? 1e4 : 1;
  } else {
    FillWhole(domain, type.shape, kind, random, values);
  }
  return ConformedTo(domain, type.dtype, wide, seeds.own);
}

Tensor Conformed(const Domain& domain, const Tensor& tensor, uint64_t seed) {
  return ConformedTo(domain, tensor.dtype(), tensor.ConvertedTo(DType::kF64).Clone(), seed);
}

InputOptions Drawing(InputOptions options, const Domains& domains, int kind) {
  options.draw = [=](Value input, uint64_t seed) -> std::optional<Tensor> {
    const auto domain = domains.find(input.name());
    if (domain == domains.end()) return std::nullopt;
    return Draw(domain->second, input.type(), kind, {seed});
  };
  return options;
}

}  // namespace netparity::search
