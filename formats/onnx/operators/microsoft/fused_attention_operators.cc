// ONNX Runtime's operators for attention, as its kernels for the CPU compute them.

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

#include "formats/formulas.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/heads.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

void RefuseFlag(const Site& site, std::string_view name) {
  if (site.attributes.Flag(name)) FailUnsupported("{} is not supported", name);
}

// [batch, 1, 1 or queries, keys]: whether a key may be seen.
Value KeyMask(Builder& b, Value mask, const Shape& scores) {
  const int64_t batch = scores[0];
  const int64_t keys = scores[3];
  mask = b.Converted(mask, DType::kI64);
  if (mask.rank() == 3) RequireShape("the mask", mask.type(), {batch, scores[2], keys});
  if (mask.rank() == 2) RequireShape("the mask", mask.type(), {batch, keys});
  if (mask.rank() == 2 || mask.rank() == 3)
    return IsAbove(b, b.Reshaped(mask, {batch, 1, mask.rank() == 3 ? scores[2] : 1, keys}), 0);
  // The ends of the sequences, and then perhaps their starts.
  if (mask.shape() != Shape{batch} && mask.shape() != Shape{2 * batch})
    FailUnsupported("a mask of {} is not supported", mask.type());
  const auto edges = [&](int64_t first) {
    return b.AlongAxis(b.Sliced(mask, 0, first, batch), 0, 4);
  };
  const Value is_before_end = Less(b, Positions(b, keys), edges(0));
  return mask.shape()[0] == batch
             ? is_before_end
             : Both(b, is_before_end, AtMost(b, edges(batch), Positions(b, keys)));
}

// Padding is only pushed down, so a row that is all padding attends to all of it.
Value Attended(const Site& site, const Values& qkv, std::optional<Value> mask,
               std::optional<Value> extra, int64_t past) {
  Builder& b = site.b;
  const Value scores = Scores(b, qkv[0], qkv[1], site.attributes.Float("scale", 0));
  const Shape& shape = scores.shape();
  const float fill = site.attributes.Float("mask_filter_value", -10000);
  std::optional<Value> bias;
  if (mask) bias = MaskBias(b, KeyMask(b, *mask, shape), scores.dtype(), fill);
  if (site.attributes.Flag("unidirectional") && shape[2] > 1) {
    // The last query sees all the keys, even if there are more new ones than queries.
    const Value is_last = Is(b, Positions(b, shape[2], 0, 2), static_cast<double>(shape[2] - 1));
    bias = Where(b, Either(b, CausalMask(b, shape[2], shape[3], past), is_last),
                 bias.value_or(b.ScalarLike(scores, 0)), -FLT_MAX);
  }
  if (extra) bias = bias ? b.Add(*bias, *extra) : *extra;
  const Value biased = bias ? b.Add(scores, *bias) : scores;
  RequireShape("the masked scores", biased.type(), shape);
  return MergeHeads(b, WeightedValues(b, b.Emit(Softmax{3}, {biased}), qkv[2]));
}

Values LowerAttention(const Site& site) {
  Builder& b = site.b;
  RefuseFlag(site, "do_rotary");
  RefuseFlag(site, "past_present_share_buffer");
  site.attributes.HaveNoEffect({"rotary_embedding_dim"});
  const Value weights = site.input(1);
  Require(weights.rank() == 2, "the weights must be a matrix, got {}", weights.type());
  const Ints widths =
      site.attributes.IntList("qkv_hidden_sizes").value_or(Ints(3, weights.shape()[1] / 3));
  Require(widths.size() == 3, "qkv_hidden_sizes needs 3 entries");
  const std::optional<Value> past = site.optional_input(4);
  // Three products, as in the model that it was fused from, so that their values can be lined up.
  Values qkv;
  int64_t start = 0;
  for (const int64_t width : widths) {
    Value x = b.Emit(MatMul{}, {site.input(0), b.Sliced(weights, 1, start, width)});
    if (site.optional_input(2)) x = b.Add(x, b.Sliced(site.input(2), 0, start, width));
    x = SplitHeads(b, x, site.attributes.RequiredInt("num_heads"));
    qkv.push_back(past && !qkv.empty() ? Joined(b, {Item(b, *past, 0, std::ssize(qkv) - 1), x}, 2)
                                       : x);
    start += width;
  }
  Require(start == weights.shape()[1], "the weights {} do not hold {}", weights.type(),
          ToString(widths));
  const Value y = Attended(site, qkv, site.optional_input(3), site.optional_input(5),
                           qkv[1].shape()[2] - qkv[0].shape()[2]);
  return site.output_count == 1 ? Values{y} : Values{y, Stacked(b, {qkv[1], qkv[2]}, 0)};
}

// Each is [batch, length, width], but keys and values may have their heads split already.
Values Unpacked(const Site& site) {
  Values qkv;
  for (size_t index = 0; qkv.size() < 3; ++index) {
    const Value x = site.input(index);
    if (x.rank() != 5) qkv.push_back(x);
    for (int64_t i = 0; x.rank() == 5 && i < x.shape()[3] && qkv.size() < 3; ++i)
      qkv.push_back(FlattenFrom(site.b, Item(site.b, x, 3, i), 2));
  }
  return qkv;
}

Values LowerMultiHeadAttention(const Site& site) {
  Builder& b = site.b;
  Values qkv = Unpacked(site);
  int64_t start = 0;
  for (size_t i = 0; i < 3; ++i) {
    Value& x = qkv[i];
    if (x.rank() == 3) {
      if (site.optional_input(3)) x = b.Add(x, b.Sliced(site.input(3), 0, start, x.shape()[2]));
      start += x.shape()[2];
      x = SplitHeads(b, x, site.attributes.RequiredInt("num_heads"));
    }
    if (i > 0 && site.optional_input(5 + i)) x = Joined(b, {site.input(5 + i), x}, 2);
  }
  const int64_t past = site.optional_input(6) ? site.input(6).shape().at(2) : 0;
  return {Attended(site, qkv, site.optional_input(4), site.optional_input(5), past), qkv[1],
          qkv[2]};
}

Value RotatedAt(const Site& site, Value x, Value positions, size_t cosines, int64_t pairs,
                bool pairs_neighbours) {
  Builder& b = site.b;
  const auto angles = [&](size_t index) {
    const Value rows = b.Emit(Gather{0}, {site.input(index), positions});
    return b.Expanded(b.Sliced(rows, 2, 0, pairs), {x.shape()[0], x.shape()[2], pairs});
  };
  return Rotated(b, x, angles(cosines), angles(cosines + 1), pairs_neighbours);
}

// One number is where every sequence starts.
Value PositionsOf(Builder& b, Value given, Value x) {
  const int64_t length = x.shape()[2];
  if (given.rank() <= 1 && given.type().element_count() == 1)
    return b.Add(b.Reshaped(given, {1, 1}), Positions(b, length));
  RequireShape("position_ids", given.type(), {x.shape()[0], length});
  return given;
}

Values LowerRotaryEmbedding(const Site& site) {
  Builder& b = site.b;
  RefuseFlag(site, "is_packed_batching");
  site.attributes.HaveNoEffect({"scale"});
  Value x = site.input();
  const Value cosines = site.input(2);
  Require(cosines.rank() == 2 && cosines.shape()[1] > 0 && (x.rank() == 3 || x.rank() == 4),
          "the cosines {} do not suit {}", cosines.type(), x.type());
  const int64_t turned = site.attributes.Int("rotary_embedding_dim", 0);
  const int64_t heads = site.attributes.Int("num_heads", 0);
  if (x.rank() == 3)
    x = SplitHeads(b, x, turned > 0 ? heads : x.shape()[2] / (2 * cosines.shape()[1]));
  const Value y =
      RotatedAt(site, x, PositionsOf(b, site.input(1), x), 2,
                (turned > 0 ? turned : x.shape()[3]) / 2, site.attributes.Flag("interleaved"));
  return {site.input().rank() == 3 ? MergeHeads(b, y) : y};
}

class GroupQueryAttention {
 public:
  explicit GroupQueryAttention(const Site& site)
      : site_(&site), b_(&site.b), qkv_(Split()), total_(site.KnownInt(6)), pasts_(PastLengths()) {}

  Values Lower() {
    Attributes& attributes = site_->attributes;
    const bool pairs_neighbours = attributes.Flag("rotary_interleaved");
    const Value places = b_->Add(pasts_, Positions(*b_, length(), 2, 4));
    if (attributes.Flag("do_rotary")) {
      RequireRankAtLeast(site_->input(7).type(), 2);
      const std::optional<Value> given = site_->optional_input(9);
      const Value positions = given ? PositionsOf(*b_, *given, qkv_[0])
                                    : b_->Reshaped(places, {places.shape()[0], length()});
      for (const size_t i : {0, 1})
        qkv_[i] =
            RotatedAt(*site_, qkv_[i], positions, 7, site_->input(7).shape()[1], pairs_neighbours);
    }
    const int64_t room = total_ - length();
    // The new keys come behind all the room for a past, whatever part of that a sequence has
    // filled.
    const auto attended = [&](size_t index) {
      return room == 0 ? qkv_[index]
                       : Joined(*b_, {b_->Sliced(Past(index), 2, 0, room), qkv_[index]}, 2);
    };
    const Value columns = Columns();
    Value scores = Scores(*b_, qkv_[0], attended(1), attributes.Float("scale", 0),
                          attributes.Float("softcap", 0));
    if (site_->optional_input(10)) {
      const Value picks = b_->Expanded(
          With(*b_, BinaryKind::kMin, columns, static_cast<double>(total_ - 1)), scores.shape());
      scores = b_->Add(scores, b_->Emit(GatherElements{3},
                                        {b_->Expanded(site_->input(10), scores.shape()), picks}));
    }
    // A row of padding sees only the real keys too.
    Value sees = Both(*b_, AtMost(*b_, columns, places), AtMost(*b_, columns, LastPlaces()));
    if (const int64_t window = attributes.Int("local_window_size", -1); window >= 0)
      sees = Both(*b_, sees,
                  Less(*b_,
                       Plus(*b_, b_->Apply(BinaryKind::kMin, places, LastPlaces()),
                            -static_cast<double>(window)),
                       columns));
    scores = b_->Add(scores, MaskBias(*b_, sees, scores.dtype(), -INFINITY));
    return {MergeHeads(*b_, WeightedValues(*b_, Weights(scores), attended(2))), Present(1),
            Present(2)};
  }

 private:
  int64_t length() const { return qkv_[0].shape()[2]; }

  Values Split() const {
    const int64_t heads = site_->attributes.RequiredInt("num_heads");
    const int64_t shared = site_->attributes.RequiredInt("kv_num_heads");
    ElementCount(Ints{heads, shared});
    if (site_->optional_input(1))
      return {SplitHeads(*b_, site_->input(0), heads), SplitHeads(*b_, site_->input(1), shared),
              SplitHeads(*b_, site_->input(2), shared)};
    const Value all = SplitHeads(*b_, site_->input(0), heads + (2 * shared));
    return {b_->Sliced(all, 1, 0, heads), b_->Sliced(all, 1, heads, shared),
            b_->Sliced(all, 1, heads + shared, shared)};
  }

  // Each of these is [batch, 1, 1, 1].
  Value LastPlaces() const {
    return b_->Reshaped(b_->Converted(site_->input(5), DType::kI64), {qkv_[0].shape()[0], 1, 1, 1});
  }

  // A first prompt has no past, and its shorter sequences are taken to be padded on the right.
  Value PastLengths() const {
    Require(total_ >= length(), "total_sequence_length is {}, but there are {} new tokens", total_,
            length());
    if (total_ == length()) return b_->Filled({DType::kI64, {1, 1, 1, 1}}, 0);
    return With(*b_, BinaryKind::kMax, Plus(*b_, LastPlaces(), static_cast<double>(1 - length())),
                0);
  }

  // [batch, 1, 1, total]: the place of each key in its sequence. Empty room lies past the end.
  Value Columns() const {
    const int64_t room = total_ - length();
    const Value rows = Positions(*b_, room, 3, 4);
    return Joined(*b_,
                  {Where(*b_, Less(*b_, rows, pasts_), rows, static_cast<double>(total_)),
                   b_->Add(pasts_, Positions(*b_, length(), 3, 4))},
                  3);
  }

  // An empty one need not have the width of the heads, which files leave open.
  Value Past(size_t index) const {
    const std::optional<Value> given = site_->optional_input(index + 2);
    const Value past =
        given && given->type().element_count() > 0 ? *given : b_->Sliced(qkv_[index], 2, 0, 0);
    Require(past.rank() == 4 && past.shape()[2] >= total_ - length(),
            "the past {} is too short for a total of {}", past.type(), total_);
    return past;
  }

  // Each sequence's past, then what is new, and then zeros.
  Value Present(size_t index) const {
    const Value latest = qkv_[index];
    const Value past = Past(index);
    const Value both = PaddedAlong(*b_, Joined(*b_, {past, latest}, 2), 2, 0, 1);
    const int64_t room = past.shape()[2];

    Shape shape = latest.shape();
    shape[2] = std::max(room, total_);
    const Value rows = Positions(*b_, shape[2], 2, 4);
    const Value of_latest =
        Plus(*b_, Clamp(*b_, b_->Sub(rows, pasts_), 0, static_cast<double>(length())),
             static_cast<double>(room));
    const Value sources = Where(*b_, Less(*b_, rows, pasts_), rows, of_latest);
    return b_->Emit(GatherElements{2}, {both, b_->Expanded(sources, shape)});
  }

  // A sink is one more score, which takes a share and has no value.
  Value Weights(Value scores) const {
    const std::optional<Value> sinks = site_->optional_input(11);
    if (site_->attributes.Int("smooth_softmax", 0) != 1 && !sinks)
      return b_->Emit(Softmax{3}, {scores});
    Shape shape = scores.shape();
    shape[3] = 1;
    const Value extra =
        b_->Expanded(sinks ? b_->AlongAxis(*sinks, 1, 4) : b_->ScalarLike(scores, 0), shape);
    return b_->Sliced(b_->Emit(Softmax{3}, {Joined(*b_, {scores, extra}, 3)}), 3, 0, total_);
  }

  const Site* site_;
  Builder* b_;
  Values qkv_;
  int64_t total_;
  Value pasts_;
};

Values LowerGroupQueryAttention(const Site& site) { return GroupQueryAttention(site).Lower(); }

}  // namespace

std::span<const Operator> FusedAttentionOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"com.microsoft.Attention", 6, LowerAttention},
      {"com.microsoft.GroupQueryAttention", 12, LowerGroupQueryAttention},
      {"com.microsoft.MultiHeadAttention", 8, LowerMultiHeadAttention},
      {"com.microsoft.RotaryEmbedding", 4, LowerRotaryEmbedding},
  });
  return kOperators;
}

}  // namespace netparity::onnx
