#include "check/strength/decoder_bugs.h"

#include <algorithm>
#include <cmath>

#include "check/strength/bugs.h"
#include "check/strength/fused_decoder_bugs.h"

namespace netparity {
namespace {

Value BehindIdentities(Value value) {
  while (value.producer().Is<Identity>()) value = value.producer().input(0);
  return value;
}

// What to add to scores [..., queries, keys], if query 0 sees `past` keys before its own.
Value CausalBias(Builder& b, Value scores, int64_t past) {
  const int64_t keys = scores.shape().back();
  Tensor bias(TensorType{DType::kF32, {scores.shape()[scores.rank() - 2], keys}});
  for (int64_t i = 0; float& value : bias.mutable_values<float>()) {
    value = i % keys <= past + (i / keys) ? 0 : -INFINITY;
    ++i;
  }
  return b.Literal(bias.ConvertedTo(scores.dtype()));
}

class Lister {
 public:
  explicit Lister(const Graph& graph) : graph_(&graph) {}

  using Suits = std::function<bool(const Node&)>;
  using Edit = std::function<void(Builder&, Values& operands, int64_t past)>;

  // For each of the file's nodes that has a part that suits. `past_of` is given that part.
  void Add(const char* kind, const Suits& suits,
           const std::function<int64_t(const Graph&)>& past_of, const Edit& edit) {
    for (const Node& node : graph_->nodes()) {
      const std::string source = node.is_computed() && suits(node) ? node.sources().back() : "";
      const auto is_listed = [&](const FileBug& bug) {
        return bug.kind == kind && bug.node == source;
      };
      if (source.empty() || std::ranges::any_of(bugs_, is_listed)) continue;
      bugs_.push_back(
          {kind, source, [=](Graph& graph) {
             const auto part = std::ranges::find_if(graph.nodes(), [&](const Node& other) {
               return other.is_computed() && other.sources().back() == source && suits(other);
             });
             if (part == graph.nodes().end()) return;
             Edited(kind, [&](Builder& b, Op& /*op*/, Values& operands) {
               edit(b, operands, past_of(graph));
             }).Inject(graph, *part);
           }});
    }
  }

  std::vector<FileBug> Take() && { return std::move(bugs_); }

 private:
  const Graph* graph_;
  std::vector<FileBug> bugs_;
};

}  // namespace

std::vector<FileBug> FileBugs(const Decoder& decoder, const Graph& graph, bool takes_padding) {
  const Cache& first = decoder.first_cache();
  const auto past_of = [first](const Graph& at) {
    return at.FindValue(first.past.name).value().shape()[first.axis];
  };
  Lister list(graph);

  const auto joins_past = [decoder](const Node& node) {
    return node.Is<Concat>() && node.inputs().size() == 2 &&
           std::ranges::any_of(decoder.caches, [&](const Cache& cache) {
             return !cache.is_cross && node.As<Concat>().axis == cache.axis &&
                    cache.axis == decoder.first_cache().axis &&
                    BehindIdentities(node.input(0)).name() == cache.past.name;
           });
  };
  list.Add("stale cache", joins_past, past_of, [first](Builder& b, Values& operands, int64_t past) {
    if (past > 0)
      operands[1] = b.Expanded(b.Sliced(operands[0], first.axis, past - 1, 1), operands[1].shape());
  });
  list.Add("shifted cache", joins_past, past_of,
           [first](Builder& b, Values& operands, int64_t /*past*/) {
             operands[0] = Rolled(b, operands[0], first.axis);
           });

  const auto reads_positions = [positions = decoder.positions](const Node& node) {
    return positions && std::ranges::count(node.inputs(), positions->name, &Value::name) > 0;
  };
  const auto moving = [positions = decoder.positions](bool restarts) {
    return [=](Builder& b, Values& operands, int64_t past) {
      Value& x = *std::ranges::find(operands, positions.value().name, &Value::name);
      if (past > 0) x = restarts ? b.Sub(x, b.Sliced(x, 1, 0, 1)) : b.Add(x, b.ScalarLike(x, 1));
    };
  };
  list.Add("positions off by one", reads_positions, past_of, moving(/*restarts=*/false));
  list.Add("positions that ignore the past", reads_positions, past_of, moving(/*restarts=*/true));

  // An encoder's keys are not the decoder's own.
  const bool has_cross = std::ranges::any_of(decoder.caches, &Cache::is_cross);
  const auto adds_mask = [has_cross](const Node& node) {
    return !has_cross && node.op() == Op(Binary{BinaryKind::kAdd}) && node.output().rank() > 1 &&
           node.input(0).type() == node.output().type() &&
           std::ranges::any_of(node.output().readers(), &Node::Is<Softmax>);
  };
  list.Add("mask aligned with the first key", adds_mask, past_of,
           [](Builder& b, Values& operands, int64_t past) {
             if (past > 0) operands[1] = CausalBias(b, operands[0], 0);
           });
  if (takes_padding) {
    list.Add("mask that ignores padding", adds_mask, past_of,
             [](Builder& b, Values& operands, int64_t past) {
               operands[1] = CausalBias(b, operands[0], past);
             });
  }
  return std::move(list).Take();
}

}  // namespace netparity
