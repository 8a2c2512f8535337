// LSTM, GRU and RNN. The graph's own layers run forwards over sequences of one length, as oneDNN's
// do; the other direction and ragged batches are spelled around them. Rarer variants are unrolled.

#include <array>

#include "formats/formulas.h"
#include "formats/node_builder.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/parts/cells.h"
#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

enum InputIndex : std::uint8_t { kX, kW, kR, kB, kLengths, kH, kC, kPeepholes };

// Runs a layer over a batch of sequences with their own lengths, each padded at its end.
class RaggedBatch {
 public:
  RaggedBatch(Builder& b, Value lengths, int64_t time)
      : b_(&b),
        lengths_(b.Reshaped(b.Converted(lengths, DType::kI64), {1, lengths.shape()[0], 1})),
        steps_(b.Literal(Tensor::Of({time, 1, 1}, Iota(time)))),
        is_real_(b.Emit(Compare{CompareKind::kLess}, {steps_, lengths_})) {}

  Values Run(const Op& op, Values operands, bool backwards) const {
    operands[0] = Masked(backwards ? Reversed(operands[0]) : operands[0]);
    if (std::holds_alternative<Lstm>(op)) FreezeCellOnPadding(operands);
    Values results = b_->EmitAll(op, operands);
    const Value y = Masked(results[0]);
    results[1] = WithoutAxes(*b_, FromTheEnd(y, b_->ScalarLike(steps_, 0)), {0});
    results[0] = backwards ? Masked(Reversed(y)) : y;
    return results;
  }

 private:
  Value Masked(Value x) const { return b_->Emit(Select{}, {is_real_, x, b_->ScalarLike(x, 0)}); }

  Value Reversed(Value x) const { return FromTheEnd(x, steps_); }

  // The steps that lie `back` before each sequence's last, or else its first.
  Value FromTheEnd(Value x, Value back) const {
    const Value last = b_->Sub(lengths_, b_->ScalarLike(lengths_, 1));
    const Value step = b_->Apply(BinaryKind::kMax, b_->Sub(last, back), b_->ScalarLike(last, 0));
    return b_->Emit(GatherElements{0},
                    {x, b_->Expanded(step, {step.shape()[0], x.shape()[1], x.shape()[2]})});
  }

  // The final c is not among the steps' outputs. So x gains a feature that is 1 on padding, with
  // weights that shut the input gate and open the forget gate: c then stays exactly as it was.
  void FreezeCellOnPadding(Values& operands) const {
    constexpr double kOverwhelming = 1e30;
    const Value x = operands[0];
    const Value is_padding =
        b_->Emit(Select{}, {is_real_, b_->ScalarLike(x, 0), b_->ScalarLike(x, 1)});
    const auto gate = [&](double weight) {
      return b_->Filled({x.dtype(), {operands[2].shape()[1], 1}}, weight);
    };
    const Value column =
        b_->Emit(Concat{0}, {gate(-kOverwhelming), gate(kOverwhelming), gate(0), gate(0)});
    operands[0] = b_->Emit(Concat{2}, {x, is_padding});
    operands[1] = b_->Emit(Concat{1}, {operands[1], column});
  }

  Builder* b_;
  Value lengths_;
  Value steps_;
  Value is_real_;
};

class RecurrentNode {
 public:
  // `gate_order` lists ONNX's gates in the graph's order.
  RecurrentNode(const Site& site, std::optional<Op> op, Ints gate_order,
                const std::vector<std::string>& activations)
      : site_(&site),
        b_(&site.b),
        op_(std::move(op)),
        gate_order_(std::move(gate_order)),
        direction_(site.attributes.Choice("direction", {"forward", "reverse", "bidirectional"})),
        directions_(direction_ == "bidirectional" ? 2 : 1),
        batch_first_(site.opset >= 14 && site.attributes.Flag("layout")),
        x_(TimeFirst(site.input(kX))) {
    RequireRankAtLeast(site.input(kR).type(), 3);
    hidden_ = site.attributes.Int("hidden_size", site.input(kR).shape()[2]);
    ElementCount({&hidden_, 1});
    ReadCells(activations);
  }

  Values Lower() const {
    const std::optional<RaggedBatch> ragged = Ragged();
    std::vector<Values> by_output(op_ == Op(Lstm{}) ? 3 : 2);
    for (int64_t direction = 0; direction < directions_; ++direction) {
      const bool backwards = direction == 1 || direction_ == "reverse";
      const Values operands = Operands(direction);
      Values results;
      if (!is_usual_) {
        results = Unrolled(*b_, cells_[direction], operands,
                           ragged ? site_->optional_input(kLengths) : std::nullopt, backwards);
      } else {
        results = ragged ? ragged->Run(*op_, operands, backwards) : RunEven(operands, backwards);
      }
      for (size_t i = 0; i < results.size(); ++i) {
        Shape shape = {1, x_.shape()[1], hidden_};
        if (i == 0) shape = {x_.shape()[0], 1, x_.shape()[1], hidden_};
        by_output[i].push_back(b_->Reshaped(results[i], shape));
      }
    }
    Values outputs;
    for (const Values& parts : by_output) {
      const Value joined =
          directions_ == 1 ? parts[0] : b_->Emit(Concat{parts[0].rank() - 3}, parts);
      outputs.push_back(batch_first_ && joined.rank() == 4 ? b_->Transposed(joined, {2, 0, 1, 3})
                                                           : TimeFirst(joined));
    }
    return outputs;
  }

 private:
  void ReadCells(const std::vector<std::string>& usual) {
    Attributes& attributes = site_->attributes;
    attributes.HaveNoEffect({"output_sequence"});
    const std::vector<std::string> names = attributes.StringList("activations");
    Require(names.empty() || names.size() >= directions_ * usual.size(),
            "takes {} activations, got {}", directions_ * usual.size(), names.size());
    const std::vector<float> all_alphas =
        attributes.FloatList("activation_alpha").value_or(std::vector<float>());
    const std::vector<float> all_betas =
        attributes.FloatList("activation_beta").value_or(std::vector<float>());
    std::span<const float> alphas = all_alphas;
    std::span<const float> betas = all_betas;
    for (int64_t direction = 0; direction < directions_; ++direction) {
      Cell cell = {.op = op_,
                   .clip = attributes.Float("clip"),
                   .forgets_as_it_adds = op_ == Op(Lstm{}) && attributes.Flag("input_forget")};
      if (const std::optional<Value> all = site_->optional_input(kPeepholes)) {
        RequireShape("the peepholes", all->type(), {directions_, 3 * hidden_});
        cell.peepholes = Item(*b_, *all, 0, direction);
      }
      is_usual_ &= op_ && !cell.clip && !cell.peepholes && !cell.forgets_as_it_adds;
      for (size_t i = 0; i < usual.size(); ++i) {
        cell.activations.push_back(NamedActivation::Read(
            names.empty() ? usual[i] : names[(direction * usual.size()) + i], alphas, betas));
        is_usual_ &= cell.activations.back().name == usual[i];
      }
      cells_.push_back(std::move(cell));
    }
  }

  // Swaps the batch with the axis after it, or back.
  Value TimeFirst(Value x) const {
    RequireRankAtLeast(x.type(), 3);
    return batch_first_ ? b_->Transposed(x, {1, 0, 2}) : x;
  }

  std::optional<RaggedBatch> Ragged() const {
    const std::optional<Value> lengths = site_->optional_input(kLengths);
    if (!lengths) return std::nullopt;
    RequireShape("sequence_lens", lengths->type(), {x_.shape()[1]});
    const Tensor* constant = ConstantValue(*lengths);
    if (constant != nullptr && constant->ToInts() == Ints(x_.shape()[1], x_.shape()[0]))
      return std::nullopt;
    return RaggedBatch(*b_, *lengths, x_.shape()[0]);
  }

  Values RunEven(Values operands, bool backwards) const {
    if (backwards) operands[0] = b_->Reversed(operands[0], 0);
    Values results = b_->EmitAll(*op_, operands);
    if (backwards) results[0] = b_->Reversed(results[0], 0);
    return results;
  }

  // One direction's part of an input. An optional one that is absent is zeros.
  Value Part(InputIndex index, int64_t direction, Shape shape) const {
    if (index >= kB && !site_->optional_input(index)) return b_->Filled({x_.dtype(), shape}, 0);
    const Value all = index >= kH ? TimeFirst(site_->input(index)) : site_->input(index);
    shape.insert(shape.begin(), directions_);
    RequireShape(fmt::format("input {}", static_cast<int>(index)), all.type(), shape);
    return WithoutAxes(*b_, b_->Sliced(all, 0, direction, 1), {0});
  }

  Value Gates(Value x, int64_t first, int64_t count = 1) const {
    return b_->Sliced(x, 0, first * hidden_, count * hidden_);
  }

  Value Reordered(Value x) const {
    if (std::ranges::is_sorted(gate_order_)) return x;
    Values gates;
    for (const int64_t gate : gate_order_) gates.push_back(Gates(x, gate));
    return b_->Emit(Concat{0}, gates);
  }

  Values Operands(int64_t direction) const {
    const int64_t gates = std::ssize(gate_order_);
    const Value both = Part(kB, direction, {2 * gates * hidden_});
    Value bias = Reordered(b_->Add(Gates(both, 0, gates), Gates(both, gates, gates)));
    if (op_ == Op(Gru{.reset_after = true}))
      bias = b_->Emit(Concat{0}, {Gates(bias, 0, 2), Gates(both, 2), Gates(both, 5)});
    const Shape state = {x_.shape()[1], hidden_};
    Values operands = {x_, Reordered(Part(kW, direction, {gates * hidden_, x_.shape()[2]})),
                       Reordered(Part(kR, direction, {gates * hidden_, hidden_})), bias,
                       Part(kH, direction, state)};
    if (op_ == Op(Lstm{})) operands.push_back(Part(kC, direction, state));
    return operands;
  }

  const Site* site_;
  Builder* b_;
  std::optional<Op> op_;
  Ints gate_order_;
  std::string direction_;
  int64_t directions_;
  bool batch_first_;
  Value x_;
  int64_t hidden_ = 0;
  // For each direction.
  std::vector<Cell> cells_;
  // Whether the graph's own layer does just that.
  bool is_usual_ = true;
};

Values LowerLstm(const Site& site) {
  // ONNX has input, output, forget, candidate.
  return RecurrentNode(site, Lstm{}, {0, 2, 3, 1}, {"Sigmoid", "Tanh", "Tanh"}).Lower();
}

Values LowerGru(const Site& site) {
  return RecurrentNode(site, Gru{site.attributes.Flag("linear_before_reset")}, {0, 1, 2},
                       {"Sigmoid", "Tanh"})
      .Lower();
}

Values LowerRnn(const Site& site) {
  return RecurrentNode(site, std::nullopt, {0}, {"Tanh"}).Lower();
}

}  // namespace

std::span<const Operator> RecurrentOperators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"GRU", 6, LowerGru},
      {"LSTM", 8, LowerLstm},
      {"RNN", 6, LowerRnn},
  });
  return kOperators;
}

}  // namespace netparity::onnx
