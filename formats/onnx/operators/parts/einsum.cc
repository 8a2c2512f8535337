#include "formats/onnx/operators/parts/einsum.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

// A letter's code. The axes of an ellipsis are -1, -2... from its end, so that they line up as they
// broadcast.
using Labels = Ints;

struct Term {
  Value value;
  Labels labels;

  int64_t AxisOf(int64_t label) const { return std::ranges::find(labels, label) - labels.begin(); }
  Ints AxesOf(Labels wanted) const {
    for (int64_t& label : wanted) label = AxisOf(label);
    return wanted;
  }
  Shape ExtentsOf(const Labels& wanted) const { return Permuted(value.shape(), AxesOf(wanted)); }
};

bool Has(const Labels& labels, int64_t label) { return std::ranges::count(labels, label) > 0; }

Ints Joined(std::initializer_list<Ints> lists) {
  Ints joined;
  for (const Ints& list : lists) joined.insert(joined.end(), list.begin(), list.end());
  return joined;
}

Labels ParseLabels(std::string_view text, int64_t ellipsis_rank) {
  Labels labels;
  const size_t ellipsis = text.find("...");
  for (size_t i = 0; i < text.size(); ++i) {
    if (i == ellipsis) {
      for (int64_t label = -ellipsis_rank; label < 0; ++label) labels.push_back(label);
      i += 2;
    } else {
      Require(absl::ascii_isalpha(text[i]), "the equation has a stray {:?}", text[i]);
      labels.push_back(text[i]);
    }
  }
  return labels;
}

// Takes the diagonal wherever a label repeats.
Term WithoutRepeats(Builder& b, Term term) {
  for (int64_t second = std::ssize(term.labels) - 1; second > 0; --second) {
    const int64_t first = term.AxisOf(term.labels[second]);
    if (first == second) continue;
    const int64_t extent = term.value.shape()[first];
    Require(extent == term.value.shape()[second], "a repeated label has two sizes in {}",
            term.value.type());
    Ints order = Iota(term.value.rank());
    std::erase(order, second);
    order.insert(order.begin() + first, second);
    const Value paired = b.Transposed(term.value, order);
    Shape merged = paired.shape();
    merged.erase(merged.begin() + first);
    merged[first] *= extent;
    Ints diagonal = Iota(extent);
    for (int64_t& position : diagonal) position *= extent + 1;
    term.value = Take(b, b.Reshaped(paired, merged), first, diagonal);
    term.labels.erase(term.labels.begin() + second);
  }
  return term;
}

Term SummedDownTo(Builder& b, Term term, const Labels& kept) {
  Labels dropped = term.labels;
  std::erase_if(dropped, [&](int64_t label) { return Has(kept, label); });
  if (dropped.empty()) return term;
  const Ints axes = term.AxesOf(dropped);
  term.value = WithoutAxes(b, b.Emit(Reduce{ReduceKind::kSum, axes}, {term.value}), axes);
  std::erase_if(term.labels, [&](int64_t label) { return Has(dropped, label); });
  return term;
}

// An extent of 1 stretches to that of the same label in the other term.
Term BroadcastAgainst(Builder& b, Term term, const Term& other) {
  Shape shape = term.value.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t label = term.labels[axis];
    if (shape[axis] == 1 && Has(other.labels, label)) shape[axis] = other.ExtentsOf({label})[0];
  }
  term.value = b.Expanded(term.value, shape);
  return term;
}

Term Contract(Builder& b, Term left, Term right, const Labels& kept) {
  left = SummedDownTo(b, left, Joined({kept, right.labels}));
  right = SummedDownTo(b, right, Joined({kept, left.labels}));
  left = BroadcastAgainst(b, left, right);
  right = BroadcastAgainst(b, right, left);
  Labels batch;
  Labels summed;
  Labels rows;
  Labels columns = right.labels;
  for (const int64_t label : left.labels) {
    Labels& shared = Has(kept, label) ? batch : summed;
    (std::erase(columns, label) > 0 ? shared : rows).push_back(label);
  }
  const Labels common = Joined({batch, summed});
  Require(left.ExtentsOf(common) == right.ExtentsOf(common), "a label has two sizes in {} and {}",
          left.value.type(), right.value.type());
  const auto as_matrices = [&](const Term& term, const Labels& first, const Labels& second) {
    return b.Reshaped(
        b.Transposed(term.value, term.AxesOf(Joined({batch, first, second}))),
        Joined({term.ExtentsOf(batch),
                {ElementCount(term.ExtentsOf(first)), ElementCount(term.ExtentsOf(second))}}));
  };
  const Value product =
      b.Emit(MatMul{}, {as_matrices(left, rows, summed), as_matrices(right, summed, columns)});
  return {b.Reshaped(product, Joined({left.ExtentsOf(batch), left.ExtentsOf(rows),
                                      right.ExtentsOf(columns)})),
          Joined({batch, rows, columns})};
}

// The ellipsis, then the letters that appear just once, in the order of their codes.
Labels ImplicitOutput(const Labels& all) {
  Labels output;
  for (const int64_t label : all) {
    if (label < 0 ? !Has(output, label) : std::ranges::count(all, label) == 1)
      output.push_back(label);
  }
  std::ranges::sort(output);
  return output;
}

}  // namespace

Value SpellEinsum(Builder& b, std::string equation, const Values& operands) {
  std::erase(equation, ' ');
  const std::vector<std::string> sides = absl::StrSplit(equation, "->");
  const std::vector<std::string> texts = absl::StrSplit(sides[0], ',');
  Require(sides.size() <= 2 && texts.size() == operands.size(),
          "the equation {:?} does not suit {} operands", equation, operands.size());
  constexpr size_t kMostOperands = 64;
  if (operands.size() > kMostOperands)
    FailUnsupported("over {} operands are not supported", kMostOperands);
  std::vector<Term> terms;
  Labels all;
  int64_t ellipsis_rank = 0;
  for (size_t i = 0; i < texts.size(); ++i) {
    const int64_t unnamed = operands[i].rank() - std::ssize(ParseLabels(texts[i], 0));
    const Labels labels = ParseLabels(texts[i], unnamed);
    Require(std::ssize(labels) == operands[i].rank(), "{:?} does not suit {}", texts[i],
            operands[i].type());
    ellipsis_rank = std::max(ellipsis_rank, unnamed);
    all = Joined({all, labels});
    terms.push_back(WithoutRepeats(b, {operands[i], labels}));
  }
  const Labels output =
      sides.size() == 2 ? ParseLabels(sides[1], ellipsis_rank) : ImplicitOutput(all);
  for (const int64_t label : output) {
    Require(Has(all, label) && std::ranges::count(output, label) == 1,
            "the output of {:?} has a new or repeated label", equation);
  }

  Term result = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    Labels kept = output;
    for (const Term& later : std::span(terms).subspan(i + 1)) kept = Joined({kept, later.labels});
    result = Contract(b, result, terms[i], kept);
  }
  result = SummedDownTo(b, result, output);
  return b.Transposed(result.value, result.AxesOf(output));
}

}  // namespace netparity::onnx
