#include "check/copies/copy.h"

#include <algorithm>
#include <unordered_map>

#include "graph/analysis/codes.h"
#include "graph/analysis/cost.h"
#include "graph/analysis/extract.h"
#include "graph/builder.h"
#include "graph/narrow_types.h"
#include "rewrite/pipeline.h"

namespace netparity {
namespace {

using Kind = Rounding::Kind;

bool RoundsToHalves(const Node& node) {
  return node.Is<Confine>() && IsFloat(node.As<Confine>().to) &&
         TraitsOf(node.As<Confine>().to).bits == 16;
}

bool HoldsCodes(const Node& node) { return node.Is<Dequantize>() && node.input(0).is_constant(); }

// The 16-bit type that holds all of a literal's values, if one does.
std::optional<DType> HalfTypeOf(const Node& node, const std::set<DType>& types) {
  if (!node.Is<Constant>() || node.output().dtype() != DType::kF32 ||
      node.As<Constant>().value.size() == 0)
    return std::nullopt;
  for (const DType dtype : types) {
    const auto is_held = [&](float value) {
      return RoundedTo(TraitsOf(dtype), value, /*saturates=*/false) == value;
    };
    if (std::ranges::all_of(node.As<Constant>().value.values<float>(), is_held)) return dtype;
  }
  return std::nullopt;
}

// Behind nodes that only move it.
Value Origin(Value value) {
  while (IsOneOf<Identity, Reshape, Transpose>(value.producer().op()))
    value = value.producer().input(0);
  return value;
}

// Whether they are an input's own codes, which the importer has confined to their type.
bool IsGiven(Value codes) {
  const Node& node = Origin(codes).producer();
  return node.Is<Input>() || (node.Is<Confine>() && node.input(0).producer().Is<Input>());
}

// The first node that computes with it, or else its own.
const Node& FirstUser(Value value) {
  while (!value.readers().empty()) {
    const Node& reader = *value.readers()[0];
    if (reader.is_computed() &&
        !IsOneOf<Identity, Reshape, Transpose, Confine, Quantize, Dequantize>(reader.op()))
      return reader;
    value = reader.output();
  }
  return value.producer();
}

std::unordered_map<std::string, const Node*> NodesByName(const Graph& graph) {
  std::unordered_map<std::string, const Node*> nodes;
  for (const Node& node : graph.nodes()) nodes.emplace(node.name(), &node);
  return nodes;
}

// What its codes stand for, if they were real numbers. A scale or a zero point that is not the
// Quantize's own thus still shows.
Value WithoutCodes(Builder& b, const Node& dequantize) {
  const Node& quantize = dequantize.input(0).producer();
  if (UndoneQuantize(dequantize) != nullptr) return quantize.input(0);
  const Value scale = dequantize.input(1);
  const auto real = [&](Value value) { return b.Converted(value, scale.dtype()); };
  const auto for_each_code = [&](Value entries) {
    const Dequantize& op = dequantize.As<Dequantize>();
    return op.block == 1 ? entries
                         : RepeatedInBlocks(b, entries, op.axis, op.block,
                                            dequantize.output().shape()[op.axis]);
  };
  const Value shift = b.Sub(real(quantize.input(2)), for_each_code(real(dequantize.input(2))));
  return b.Add(b.Mul(real(quantize.input(0)), b.Div(for_each_code(scale), real(quantize.input(1)))),
               b.Mul(shift, for_each_code(scale)));
}

Value WithoutHalves(Builder& b, const Node& confine, bool keeps_overflow) {
  const Confine& op = confine.As<Confine>();
  const Value x = confine.input(0);
  // A position or an index that is cast to 16 bits may become another.
  if (Origin(x).producer().Is<Cast>() && IsInteger(Origin(x).producer().input(0).dtype()))
    return b.Emit(Confine{op.to}, {x});
  return op.to == DType::kF16 && keeps_overflow
             ? b.Emit(Confine{.to = op.to, .only_overflows = true}, {x})
             : x;
}

class Finder {
 public:
  Finder(const Graph& model, const Graph& candidate, CopyMemory& memory)
      : model_(&model),
        memory_(&memory),
        excuses_codes_(!HasQuantizers(model)),
        excuses_weights_(std::ranges::none_of(model.nodes(), HoldsCodes)),
        excuses_halves_(std::ranges::none_of(model.nodes(), RoundsToHalves)) {
    for (const Node& node : candidate.nodes()) {
      if (excuses_halves_ && RoundsToHalves(node)) half_types_.insert(node.As<Confine>().to);
    }
    memory.partners.Begin(model);
  }

  bool MayRound(const Graph& candidate) const {
    return std::ranges::any_of(candidate.nodes(), [&](const Node& node) {
      return (excuses_codes_ && node.Is<Quantize>()) || (excuses_weights_ && HoldsCodes(node)) ||
             !half_types_.empty() || HalfType(node);
    });
  }

  RoundedCopy Find(const Graph& candidate, const std::function<NamedTensors()>& inputs) && {
    copy_.graph = WithFloatLayers(candidate);
    for (const Node& node : copy_.graph.nodes()) Note(node);
    SettleTuned();
    NameLayers();
    if (excuses_codes_) RestoreClamps(inputs);
    if (!half_types_.empty()) RestoreBounds();
    LimitInputs();
    return std::move(copy_);
  }

 private:
  // With no arithmetic in 16 bits, only many values show that a literal was stored in them.
  std::optional<DType> HalfType(const Node& node) const {
    constexpr int64_t kLeastStored = 4;
    if (!half_types_.empty()) {
      // The importer may have computed with it, as it adds the biases of a recurrent layer up.
      const bool is_vector = node.Is<Constant>() && node.output().dtype() == DType::kF32 &&
                             node.output().type().element_count() > 1;
      const std::optional<DType> own = HalfTypeOf(node, half_types_);
      return own || !is_vector ? own : *half_types_.rbegin();
    }
    return excuses_halves_ && node.output().type().element_count() >= kLeastStored
               ? HalfTypeOf(node, {DType::kF16, DType::kBf16})
               : std::nullopt;
  }

  void Add(Kind kind, const Node& node, DType type, std::optional<Partner> partner = std::nullopt) {
    if (kind == Kind::kWeights && !partner) return;
    const Node& user =
        kind == Kind::kHalves && node.is_computed() ? node : FirstUser(node.output());
    copy_.roundings.push_back(
        {kind, node.name(), type, user.sources().front(), std::move(partner)});
  }

  void Note(const Node& node) {
    if (HoldsCodes(node)) {
      NoteCodedWeights(node);
    } else if (node.Is<Dequantize>()) {
      const Node& source = node.input(0).producer();
      if (source.Is<Quantize>() && excuses_codes_) {
        Add(Kind::kCodes, node, source.As<Quantize>().to);
        copy_.roundings.back().goes_with_layer =
            !source.input(1).is_constant() || Origin(source.input(0)).producer().Is<Input>();
      } else if (excuses_codes_ && !IsGiven(node.input(0))) {
        copy_.stubborn.push_back(node.sources().back());
      }
    } else if (node.Is<Quantize>()) {
      const auto dequantizes = [](const Node* reader) { return reader->Is<Dequantize>(); };
      if (excuses_codes_ && !std::ranges::all_of(node.output().readers(), dequantizes))
        copy_.stubborn.push_back(node.sources().back());
    } else if (RoundsToHalves(node)) {
      if (excuses_halves_) Add(Kind::kHalves, node, node.As<Confine>().to);
    } else if (const std::optional<DType> type = HalfType(node)) {
      NoteHalfWeights(node, *type);
    }
  }

  void NoteCodedWeights(const Node& node) {
    if (!excuses_weights_ || node.output().type().element_count() == 0) return;
    weight_count_ += node.output().rank() > 1 ? 1 : 0;
    if (node.is_constant() && node.output().dtype() == DType::kF32) {
      Add(Kind::kWeights, node, node.As<Dequantize>().from,
          memory_->partners.OfCodes(node.output(), !half_types_.empty()));
    } else {
      copy_.stubborn.push_back(node.sources().back());
    }
  }

  void NoteHalfWeights(const Node& node, DType type) {
    const auto is_scale = [](const Node* reader) {
      return IsOneOf<Quantize, Dequantize>(reader->op());
    };
    if (std::ranges::any_of(node.output().readers(), is_scale)) return;
    std::optional<Partner> partner =
        memory_->partners.OfHalves(node.output(), type, /*may_be_derived=*/!half_types_.empty());
    // Float16 holds most values of bfloat16 too.
    if (!partner && half_types_.empty() && HalfTypeOf(node, {DType::kBf16})) {
      type = DType::kBf16;
      partner = memory_->partners.OfHalves(node.output(), type, /*may_be_derived=*/false);
    }
    Add(Kind::kWeights, node, type, std::move(partner));
  }

  // A method that tunes weights tunes most of them. Among plainly rounded ones, it is a fault.
  void SettleTuned() {
    const auto is_tuned = [](const Rounding& site) {
      return site.partner && site.partner->is_tuned;
    };
    if (2 * std::ranges::count_if(copy_.roundings, is_tuned) < weight_count_)
      std::erase_if(copy_.roundings, is_tuned);
    for (const Rounding& site : copy_.roundings) {
      if (is_tuned(site)) copy_.tuned.push_back(site.partner.value().node);
    }
  }

  // A quantiser renames layers, and their weights tell which they were.
  void NameLayers() {
    ByName<std::string> names;
    for (const Rounding& site : copy_.roundings) {
      if (site.partner && site.partner->value.type().rank() > 1)
        names.emplace(site.layer, site.partner->layer);
    }
    for (Rounding& site : copy_.roundings) {
      if (names.contains(site.layer)) site.layer = names.at(site.layer);
    }
  }

  // In front of each Quantize, a node that changes nothing, under that Quantize's name.
  Graph WithMarks() const {
    RoundedCopy marked = {copy_.graph.Clone(), copy_.roundings};
    for (const Node* node : ComputedNodes(marked.graph)) {
      if (!node->Is<Quantize>()) continue;
      const Value mark = marked.graph.Add(Identity{}, {node->input(0)}, {.before = node}).output();
      marked.graph.SetInput(*node, 0, mark);
      marked.graph.SwapNames(mark, node->output());
    }
    return marked.Unrounded();
  }

  void RestoreClamps(const std::function<NamedTensors()>& inputs) {
    FindClamps(*model_, copy_.graph, [&] { return WithMarks(); }, inputs, memory_->clamps);
    for (const Node* node : ComputedNodes(copy_.graph)) {
      const std::optional<Clamp> clamp =
          node->Is<Quantize>() ? memory_->clamps.at(node->name()) : std::nullopt;
      if (!clamp || node->input(0).producer().op() == Op(clamp->op)) continue;
      const NodeOptions options = {
          .names = {node->name() + ".clamped"}, .sources = node->sources(), .before = node};
      copy_.graph.SetInput(*node, 0,
                           copy_.graph.Add(clamp->op, {node->input(0)}, options).output());
    }
  }

  // The bounds of a Clip were constants too, but the importer has made attributes of them.
  void RestoreBounds() {
    const auto is_clip = [](const Node& node) {
      return node.Is<Unary>() && node.As<Unary>().kind == UnaryKind::kClip;
    };
    const auto rounds_to = [&](float right, float got) {
      return std::ranges::any_of(half_types_,
                                 [&](DType type) {
                                   return RoundedTo(TraitsOf(type), right, /*saturates=*/true) ==
                                              got ||
                                          right == got;
                                 }) ||
             (std::abs(right) < 1e-7 && right * got > 0 && std::abs(got) <= 0x1p-23);
    };
    for (const Node* node : ComputedNodes(copy_.graph)) {
      const auto is_same = [&](const Node& ours) { return ours.op() == node->op(); };
      if (!is_clip(*node) || std::ranges::any_of(model_->nodes(), is_same)) continue;
      const auto partner = std::ranges::find_if(model_->nodes(), [&](const Node& ours) {
        return is_clip(ours) && rounds_to(ours.As<Unary>().alpha, node->As<Unary>().alpha) &&
               rounds_to(ours.As<Unary>().beta, node->As<Unary>().beta);
      });
      if (partner != model_->nodes().end())
        ReplaceNode(copy_.graph, *node,
                    [&](Builder& b) { return b.EmitAll(partner->op(), node->inputs()); });
    }
  }

  // Any net in float16 overflows on some input. A sum of squares or an exponential does so on
  // inputs that the rest of it takes with ease, and so is given larger ones.
  double LargestForHalves() const {
    double largest = 4;
    for (const Node* node : ComputedNodes(copy_.graph)) {
      if (node->output().readers().empty() || !RoundsToHalves(*node->output().readers()[0]))
        continue;
      const bool squares =
          (node->op() == Op(Binary{BinaryKind::kMul}) && node->input(0) == node->input(1)) ||
          node->op() == Op(Binary{BinaryKind::kPow});
      if (squares && FirstUser(node->output()).Is<Reduce>()) return 1024;
      if (node->op() == Op(Unary{UnaryKind::kExp})) largest = 16;
    }
    return largest;
  }

  void LimitInputs() {
    const double largest = half_types_.contains(DType::kF16) ? LargestForHalves() : 0;
    for (const Value input : copy_.graph.inputs()) {
      if (largest > 0 && IsFloat(input.dtype())) copy_.limits[input.name()] = {-largest, largest};
    }
    for (const Node* node : ComputedNodes(copy_.graph)) {
      const std::optional<ValueRange> range =
          node->Is<Quantize>() && excuses_codes_ ? RangeOfCodes(*node) : std::nullopt;
      if (!range || !(range->low < range->high) || !Origin(node->input(0)).producer().Is<Input>())
        continue;
      copy_.limits[Origin(node->input(0)).name()] = *range;
      copy_.calibrated.insert(Origin(node->input(0)).name());
    }
  }

  const Graph* model_;
  CopyMemory* memory_;
  bool excuses_codes_;
  bool excuses_weights_;
  bool excuses_halves_;
  // Those that the candidate computes in.
  std::set<DType> half_types_;
  // Of quantised matrices and kernels.
  int64_t weight_count_ = 0;
  RoundedCopy copy_;
};

}  // namespace

Graph RoundedCopy::Unrounded(const std::function<bool(const Rounding&)>& stays) const {
  Graph result = graph.Clone();
  const std::unordered_map nodes = NodesByName(result);
  // From the first on, so that no replacement removes a node that is still to come.
  for (const Rounding& site : roundings) {
    if (stays && stays(site)) continue;
    const Node& node = *nodes.at(site.value);
    ReplaceNode(result, node, [&](Builder& b) {
      if (site.kind == Kind::kWeights) return Values{b.Literal(site.partner.value().value)};
      return Values{site.kind == Kind::kCodes ? WithoutCodes(b, node)
                                              : WithoutHalves(b, node, keeps_overflow)};
    });
  }
  result.RemoveUnusedNodes();
  return result;
}

Graph WithFloatLayers(const Graph& candidate) {
  return Rewrite(candidate,
                 {.passes = std::vector<std::string>{"RemoveIdentity", "ScaleIntegerProducts",
                                                     "HoistDequantize"}})
      .graph;
}

std::optional<RoundedCopy> FindRounding(const Graph& model, const Graph& candidate,
                                        const std::function<NamedTensors()>& inputs,
                                        CopyMemory& memory) {
  Finder finder(model, candidate, memory);
  if (!finder.MayRound(candidate)) return std::nullopt;
  RoundedCopy copy = std::move(finder).Find(candidate, inputs);
  if (copy.roundings.empty() && copy.stubborn.empty()) return std::nullopt;
  return copy;
}

}  // namespace netparity
