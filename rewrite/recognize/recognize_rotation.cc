// Rotary position embedding => Rotation. For x = [front, back], files spell it in two ways:
//
//   x * cosines + [-back, front] * sines
//   [front * cosines - back * sines, back * cosines + front * sines, what is not turned...]

#include <array>
#include <span>

#include "rewrite/matching.h"
#include "rewrite/rule.h"

namespace netparity {
namespace {

struct Match {
  // Its last axis starts with the `width` elements that are turned.
  Value x;
  int64_t width;
  Value cosines;
  Value sines;
  Nodes nodes;
};

bool JoinsLastAxis(const Node& node) {
  return node.is_computed() && node.Is<Concat>() &&
         node.As<Concat>().axis == node.output().rank() - 1;
}

// The value that both are cut from, as the first two equal stretches of its last axis.
std::optional<Value> WholeOf(Value front, Value back) {
  if (!front.producer().Is<Slice>() || !back.producer().Is<Slice>() || front.rank() == 0)
    return std::nullopt;
  const Value x = front.producer().input(0);
  Slice slice = WholeSlice(x.shape());
  slice.shape.back() = front.shape().back();
  if (front.producer().As<Slice>() != slice || back.producer().input(0) != x) return std::nullopt;
  slice.starts.back() = slice.shape.back();
  return back.producer().As<Slice>() == slice ? std::optional(x) : std::nullopt;
}

// What multiplies `factor`, if the value is such a product.
std::optional<Value> OtherFactor(Value product, Value factor) {
  if (!Is(product, BinaryKind::kMul)) return std::nullopt;
  const Values& factors = product.producer().inputs();
  if (factors[0] == factor) return factors[1];
  return factors[1] == factor ? std::optional(factors[0]) : std::nullopt;
}

std::optional<Match> AsSum(const Node& root) {
  for (size_t i = 0; i < 4 && Is(root.output(), BinaryKind::kAdd); ++i) {
    const Node& product = root.input(i / 2).producer();
    if (!Is(product.output(), BinaryKind::kMul)) continue;
    const Node& swap = product.input(i % 2).producer();
    if (!JoinsLastAxis(swap) || swap.inputs().size() != 2 || !Is(swap.input(0), UnaryKind::kNeg))
      continue;
    const Node& negated = swap.input(0).producer();
    const std::optional<Value> x = WholeOf(swap.input(1), negated.input(0));
    const Value straight = root.input(1 - (i / 2));
    const std::optional<Value> cosines = x ? OtherFactor(straight, *x) : std::nullopt;
    if (!cosines || x.value().shape() != swap.output().shape()) continue;
    return Match{x.value(), swap.output().shape().back(), *cosines, product.input(1 - (i % 2)),
                 Merged({{&root, &product, &swap, &negated, &straight.producer(),
                          &swap.input(1).producer(), &negated.input(0).producer()}})};
  }
  return std::nullopt;
}

std::optional<Match> AsHalves(const Node& root) {
  if (!JoinsLastAxis(root) || root.inputs().size() < 2 || !Is(root.input(0), BinaryKind::kSub) ||
      !Is(root.input(1), BinaryKind::kAdd))
    return std::nullopt;
  const Node& difference = root.input(0).producer();
  const Node& sum = root.input(1).producer();
  if (!Is(difference.input(0), BinaryKind::kMul) || !Is(difference.input(1), BinaryKind::kMul))
    return std::nullopt;
  const Node& left = difference.input(0).producer();
  const Node& right = difference.input(1).producer();
  for (size_t i = 0; i < 8; ++i) {
    const Value front = left.input(i % 2);
    const Value cosines = left.input(1 - (i % 2));
    const Value back = right.input(i / 2 % 2);
    const Value sines = right.input(1 - (i / 2 % 2));
    const std::optional<Value> x = WholeOf(front, back);
    if (!x || OtherFactor(sum.input(i / 4), back) != cosines ||
        OtherFactor(sum.input(1 - (i / 4)), front) != sines)
      continue;
    return Match{*x, 2 * front.shape().back(), cosines, sines,
                 Merged({{&root, &difference, &sum, &left, &right, &sum.input(0).producer(),
                          &sum.input(1).producer(), &front.producer(), &back.producer()}})};
  }
  return std::nullopt;
}

Outcome RecognizeRotation(const Node& root) {
  const std::optional<Match> found = root.Is<Concat>() ? AsHalves(root) : AsSum(root);
  if (!found || !IsFloat(found->x.dtype()) || found->x.is_constant()) return NoMatch();
  const Match& match = *found;
  Shape turned = match.x.shape();
  turned.back() = root.Is<Concat>() ? match.width / 2 : match.width;
  const Shape& table = match.cosines.shape();
  if (table != match.sines.shape() || table.empty() || table.back() != turned.back() ||
      BroadcastShapes(table, turned) != turned)
    return Declined("the tables do not have one entry for each element of a row");
  const Values rest =
      root.Is<Concat>() ? Values(root.inputs().begin() + 2, root.inputs().end()) : Values();
  const auto is_inner = [&](Value value) {
    return std::ranges::count(match.nodes, &value.producer()) > 0;
  };
  if (LeaksInnerValue(match.nodes) || is_inner(match.cosines) || is_inner(match.sines) ||
      std::ranges::any_of(rest, is_inner))
    return Declined("an inner value is used elsewhere");
  return Replace(match.nodes, [match, rest](Builder& b) {
    const int64_t last = match.x.rank() - 1;
    Values parts = {
        b.Emit(Rotation{}, {b.Sliced(match.x, last, 0, match.width), match.cosines, match.sines})};
    parts.insert(parts.end(), rest.begin(), rest.end());
    return rest.empty() ? parts[0] : b.Emit(Concat{last}, parts);
  });
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "RecognizeRotation",
                  .description = "makes one node of a rotary position embedding",
                  .run = ApplyEverywhere(RecognizeRotation)});

}  // namespace
}  // namespace netparity
