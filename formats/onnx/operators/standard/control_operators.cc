// Operators with bodies. A body is lowered in place each time that it runs, and the host is asked
// for whatever decides that.

#include <algorithm>
#include <array>

#include "formats/formulas.h"
#include "formats/node_builder.h"
#include "formats/onnx/onnx.pb.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "formats/onnx/tensors.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

using ::onnx::GraphProto;

const GraphProto& BodyOf(const Site& site, std::string_view name) {
  const GraphProto* body = site.attributes.Body(name);
  Require(body != nullptr, "the attribute {} is missing", name);
  return *body;
}

Data RunTrip(const Site& site, const GraphProto& body, Data arguments, int64_t trip) {
  site.host.CountTrip();
  return site.host.Call(body, std::move(arguments), fmt::format("[{}]/body", trip));
}

bool Holds(const Site& site, Value condition, Question::Kind kind) {
  Require(condition.dtype() == DType::kBool && condition.type().element_count() == 1,
          "the condition must be one boolean, got {}", condition.type());
  return site.host.Ask(condition, kind).At(0) != 0;
}

// What a body gives on each trip besides its state.
class Collection {
 public:
  // From the body's output `first` on.
  Collection(const GraphProto& body, size_t first) : body_(&body), first_(first) {
    Require(std::cmp_less_equal(first, body.output_size()),
            "the body must give at least {} outputs, got {}", first, body.output_size());
    lists_.resize(body.output_size() - first);
  }

  size_t size() const { return lists_.size(); }

  // Takes them out of the trip's results.
  void Add(Data& results) {
    for (size_t i = 0; i < size(); ++i) {
      lists_[i].items.push_back(results[first_ + i].AsTensor());
      lists_[i].dtype = results[first_ + i].dtype;
    }
    results.resize(first_);
  }

  Datum AsSequence(size_t index) const {
    return Datum::Sequence(lists_[index].items, TypeOf(index));
  }

  // With no trip, the items are as they are declared, and an open size is 0.
  Datum AsTensor(Builder& b, size_t index, int64_t axis = 0, bool is_reversed = false) const {
    Values items = lists_[index].items;
    if (is_reversed) std::ranges::reverse(items);
    if (!items.empty()) return {Stacked(b, items, axis), TypeOf(index)};
    Shape shape;
    for (const auto& extent : Declared(index).shape().dim())
      shape.push_back(std::max<int64_t>(extent.dim_value(), 0));
    shape.insert(shape.begin() + ResolveAxis(axis, std::ssize(shape) + 1), 0);
    return {b.Filled({WideType(TypeOf(index)), shape}, 0), TypeOf(index)};
  }

 private:
  struct List {
    Values items;
    std::optional<DType> dtype;
  };

  const ::onnx::TypeProto::Tensor& Declared(size_t index) const {
    return body_->output(static_cast<int>(first_ + index)).type().tensor_type();
  }
  DType TypeOf(size_t index) const {
    const int32_t declared = Declared(index).elem_type();
    if (lists_[index].dtype || declared == 0) return lists_[index].dtype.value_or(DType::kF32);
    return ToDType(declared);
  }

  const GraphProto* body_;
  size_t first_;
  std::vector<List> lists_;
};

Data LowerIf(const Site& site) {
  const GraphProto& if_true = BodyOf(site, "then_branch");
  const GraphProto& if_false = BodyOf(site, "else_branch");
  const bool holds = Holds(site, site.input(), Question::Kind::kBranch);
  return site.host.Call(holds ? if_true : if_false, {}, holds ? "/then" : "/else");
}

Data LowerLoop(const Site& site) {
  Builder& b = site.b;
  const GraphProto& body = BodyOf(site, "body");
  const std::optional<Value> condition = site.optional_input(1);
  Require(site.optional_input(0) || condition,
          "with neither a count nor a condition, it never ends");
  const int64_t most = site.optional_input(0) ? site.KnownInt(0) : INT64_MAX;

  // The condition comes first.
  Data state = {Datum::Of(condition.value_or(b.Filled({DType::kBool, {}}, 1)))};
  if (site.data.size() > 2) state.insert(state.end(), site.data.begin() + 2, site.data.end());
  const bool counts_in_vector =
      body.input_size() > 0 && body.input(0).type().tensor_type().shape().dim_size() == 1;
  Collection collected(body, state.size());
  for (int64_t trip = 0; trip < most; ++trip) {
    const Value goes_on = state[0].AsTensor();
    // Whether it is entered at all is a branch, so that a check sees the body.
    if (condition &&
        !Holds(site, goes_on, trip == 0 ? Question::Kind::kBranch : Question::Kind::kSize))
      break;
    if (const Tensor* fixed = ConstantValue(goes_on);
        !condition && (fixed == nullptr || OnlyValue(*fixed) == 0))
      site.note(
          "with no condition among its inputs, the body's condition is ignored, as ONNX says; ONNX "
          "Runtime heeds it");
    if (condition) state[0] = Datum::Of(b.Filled(goes_on.type(), 1));
    state.insert(state.begin(),
                 Datum::Of(b.Literal(Tensor::Of(counts_in_vector ? Shape{1} : Shape(), {trip}))));
    state = RunTrip(site, body, state, trip);
    collected.Add(state);
  }
  state.erase(state.begin());
  for (size_t i = 0; i < collected.size(); ++i) state.push_back(collected.AsTensor(b, i));
  return state;
}

// An attribute with an entry for each of `count` things, or 0 for all.
Ints Entries(const Site& site, std::string_view name, size_t count) {
  Ints entries = site.attributes.IntList(name).value_or(Ints(count, 0));
  Require(entries.size() == count, "{} needs {} entries, got {}", name, count, entries.size());
  return entries;
}

// Trips are numbered from `first_trip` on.
Data Scan(const Site& site, const Data& operands, int64_t first_trip) {
  Builder& b = site.b;
  const GraphProto& body = BodyOf(site, "body");
  const int64_t count = site.attributes.RequiredInt("num_scan_inputs");
  Require(0 < count && count <= std::ssize(operands), "cannot scan {} of {} inputs", count,
          operands.size());
  Data state(operands.begin(), operands.end() - count);
  const std::span scanned = std::span(operands).last(count);
  Collection collected(body, state.size());

  Ints axes = Entries(site, "scan_input_axes", count);
  const Ints directions =
      Entries(site, site.opset < 9 ? "directions" : "scan_input_directions", count);
  Ints lengths;
  for (int64_t i = 0; i < count; ++i) {
    axes[i] = ResolveAxis(axes[i], scanned[i].AsTensor().rank());
    lengths.push_back(scanned[i].AsTensor().shape()[axes[i]]);
  }
  Require(lengths == Ints(count, lengths[0]), "the scanned inputs have the lengths {}",
          ToString(lengths));
  for (int64_t trip = 0; trip < lengths[0]; ++trip) {
    for (int64_t i = 0; i < count; ++i)
      state.push_back({Item(b, scanned[i].AsTensor(), axes[i],
                            directions[i] == 0 ? trip : lengths[0] - 1 - trip),
                       scanned[i].dtype});
    state = RunTrip(site, body, state, first_trip + trip);
    collected.Add(state);
  }
  const Ints output_axes = Entries(site, "scan_output_axes", collected.size());
  const Ints output_directions = Entries(site, "scan_output_directions", collected.size());
  for (size_t i = 0; i < collected.size(); ++i)
    state.push_back(collected.AsTensor(b, i, output_axes[i], output_directions[i] != 0));
  return state;
}

// At opset 8, everything had a batch as its first axis.
Data ScanEachOfBatch(const Site& site) {
  if (site.optional_input(0)) FailUnsupported("sequence_lens is not supported");
  Require(site.data.size() > 1, "input 1 is missing");
  const Value last = site.data.back().AsTensor();
  Require(last.rank() >= 2 && last.shape()[0] > 0, "takes a batch of sequences, got {}",
          last.type());
  Collection collected(BodyOf(site, "body"), 0);
  for (int64_t row = 0; row < last.shape()[0]; ++row) {
    site.host.CountTrip();
    Data operands(site.data.begin() + 1, site.data.end());
    for (Datum& operand : operands) operand.tensor = Item(site.b, operand.AsTensor(), 0, row);
    Data results = Scan(site, operands, row * last.shape()[1]);
    collected.Add(results);
  }
  Data results;
  for (size_t i = 0; i < collected.size(); ++i) results.push_back(collected.AsTensor(site.b, i));
  return results;
}

Data LowerScan(const Site& site) {
  return site.opset < 9 ? ScanEachOfBatch(site) : Scan(site, site.data, 0);
}

Data LowerSequenceMap(const Site& site) {
  const GraphProto& body = BodyOf(site, "body");
  Require(!site.data.empty(), "input 0 is missing");
  const size_t length = site.data[0].AsSequence().size();
  Collection collected(body, 0);
  for (size_t trip = 0; trip < length; ++trip) {
    Data arguments = site.data;
    for (Datum& argument : arguments) {
      if (!argument.sequence) continue;
      Require(argument.sequence->size() == length, "the sequences have {} and {} tensors", length,
              argument.sequence->size());
      argument = {argument.sequence->at(trip), argument.dtype};
    }
    Data results = RunTrip(site, body, arguments, static_cast<int64_t>(trip));
    collected.Add(results);
  }
  Data results;
  for (size_t i = 0; i < collected.size(); ++i) results.push_back(collected.AsSequence(i));
  return results;
}

}  // namespace

std::span<const Operator> ControlOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {.type = "If", .most_inputs = 1, .lower_any = LowerIf},
      {.type = "Loop", .most_inputs = kMany, .lower_any = LowerLoop},
      {.type = "Scan", .most_inputs = kMany, .lower_any = LowerScan},
      {.type = "SequenceMap", .most_inputs = kMany, .lower_any = LowerSequenceMap},
  });
  return kOperators;
}

}  // namespace netparity::onnx
