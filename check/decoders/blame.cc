#include "check/decoders/blame.h"

#include <absl/strings/str_replace.h>

#include <set>

#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

// The file's nodes in one call, with their results in float64.
class Run {
 public:
  Run(const Player& player, const NamedTensors& inputs) {
    const NamedTensors computed =
        EvaluateAllValues(player.Import(inputs, &trace_), inputs, Precision::kFloat64);
    for (size_t index = 0; index < trace_.size(); ++index) {
      for (const TracedValue& value : trace_[index].outputs) {
        producers_.emplace(value.name, index);
        if (value.constant) values_.emplace(Plain(value.name), *value.constant);
        if (computed.contains(value.name))
          values_.emplace(Plain(value.name), computed.at(value.name));
      }
    }
  }

  const TracedNode& node(size_t index) const { return trace_[index]; }

  std::optional<size_t> ProducerOf(const std::string& value) const {
    return producers_.contains(value) ? std::optional(producers_.at(value)) : std::nullopt;
  }

  // Null if it has none.
  const Tensor* Find(const std::string& value) const {
    const auto found = values_.find(Plain(value));
    return found == values_.end() ? nullptr : &found->second;
  }

  // The values that it reads. Those of a node with bodies are theirs.
  std::vector<std::string> OperandsOf(size_t index) const {
    std::vector<std::string> names;
    for (const TracedValue& input : trace_[index].inputs) names.push_back(input.name);
    for (size_t end = index; end > 0 && trace_[end - 1].owner == trace_[index].name; --end) {
      for (const TracedValue& inner : trace_[end - 1].outputs) {
        const auto is_result = [&](const TracedValue& output) {
          return inner.name.ends_with("/" + output.name);
        };
        if (std::ranges::any_of(trace_[index].outputs, is_result)) names.push_back(inner.name);
      }
    }
    return names;
  }

 private:
  // A merged decoder has the prefill in one branch and the steps in the other.
  static std::string Plain(const std::string& name) {
    return absl::StrReplaceAll(name, {{"/then/", "/"}, {"/else/", "/"}});
  }

  Trace trace_;
  ByName<size_t> producers_;
  NamedTensors values_;
};

}  // namespace

std::vector<std::string> FirstToPart(const Player& player, const NamedTensors& call,
                                     const NamedTensors& prefill, const Placing& placing,
                                     const std::string& output, double bound) {
  const Run ours(player, call);
  const Run theirs(player, prefill);
  const auto differs = [&](const std::string& value) -> std::optional<bool> {
    const Tensor* got = ours.Find(value);
    const Tensor* expected = theirs.Find(value);
    const std::optional<Overlap> overlap =
        got != nullptr && expected != nullptr ? OverlapOf(*got, *expected, placing) : std::nullopt;
    return overlap ? std::optional(RelativeError(overlap->got, overlap->expected) > bound)
                   : std::nullopt;
  };

  // Values may differ and do no harm, as rotated keys do at other positions. So it goes back from
  // the output, and stops at each value that agrees.
  std::optional<size_t> first = ours.ProducerOf(output);
  if (!first) return {};
  std::set<std::string> seen;
  for (std::vector pending = {output}; !pending.empty();) {
    const std::string value = std::move(pending.back());
    pending.pop_back();
    const std::optional<size_t> index = ours.ProducerOf(value);
    if (!index || !seen.insert(value).second || ours.node(*index).type == "Shape") continue;
    const std::optional<bool> is_wrong = differs(value);
    if (is_wrong == false) continue;
    if (is_wrong == true) first = std::min(*first, *index);
    std::ranges::copy(ours.OperandsOf(*index), std::back_inserter(pending));
  }
  const TracedNode& node = ours.node(*first);
  // What it should not have seen lies outside the overlap, and the node before should have hidden.
  const std::optional<size_t> before =
      node.type == "Softmax" ? ours.ProducerOf(node.inputs.at(0).name) : std::nullopt;
  return before ? std::vector{ours.node(*before).name, node.name} : std::vector{node.name};
}

}  // namespace netparity
