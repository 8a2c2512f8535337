#include "check/decoders/rules.h"

#include <algorithm>
#include <optional>

#include "check/decoders/blame.h"
#include "graph/analysis/codes.h"
#include "graph/error.h"
#include "runtime/decoding/sequence.h"

namespace netparity {
namespace {

using Outcome = DecoderTrial::Outcome;

// Of the prefill. Few models have so many heads or channels, which would look like tokens.
constexpr int64_t kLength = 7;
constexpr int64_t kPadding = kDrawnTokens - kLength;
// An output may be off by so many times the prefill's own error in float32, or by the floor, which
// is for tables of angles that were rounded to float32.
constexpr double kFactor = 16;
constexpr double kFloor = 1e-5;

struct Rule {
  std::string text;
  bool is_used;
  Script script;
  int64_t left = 0;
  int64_t compared = kLength;
  // For a finding.
  std::string condition;
  std::string assumption;
};

// The output that is furthest beyond its bound, or else the one that is off most.
struct Worst {
  double error = 0;
  double bound = kFloor;
  size_t call = 0;
  Placing placing{};
  std::string output;

  bool agrees() const { return error <= bound; }
};

std::string RangeOf(const Declaration& input, int64_t axis, std::string_view range) {
  const std::string& symbol = input.shape.value()[axis].symbol;
  return fmt::format("{}:{}", symbol.empty() ? fmt::format("{}[{}]", input.name, axis) : symbol,
                     range);
}

class Examination {
 public:
  Examination(Player& player, Tensor tokens, const DecoderUses& uses)
      : player_(&player), decoder_(&player.decoder()), tokens_(std::move(tokens)), uses_(uses) {}

  RuleResults Run(const CompileOptions* compile) && {
    if (std::optional<DecoderTrial> obstacle = PlayPrefill()) return {{*std::move(obstacle)}};
    Try(LaterTokens());
    const Cache& cache = decoder_->first_cache();
    Try({"a prefill equals single steps", uses_.steps, Alone(Ints(kLength, 1)), 0, kLength,
         "there is a past", RangeOf(cache.past, cache.axis, "[0,0]")});
    takes_steps_ = results_.trials.back().outcome == Outcome::kHolds;
    Try({"a prefill equals two chunks", uses_.chunks, Alone({3, kLength - 3}), 0, kLength,
         "several tokens follow a past", RangeOf(decoder_->tokens, 1, "[1,1]")},
        decoder_->takes_one_token ? "it declares one new token after a past" : "");
    Try(OtherSequences());
    if (decoder_->mask) {
      Try(Padded(/*on_left=*/false));
      Try(Padded(/*on_left=*/true));
    }
    if (compile != nullptr && takes_steps_) TryState(*compile);
    return std::move(results_);
  }

 private:
  Tensor Tokens(int64_t row, int64_t count) const {
    return Stretch(tokens_.Rows(row, 1), 1, 0, count).Clone();
  }
  static Tensor Ones(const Tensor& tokens) { return Tensor::Filled(tokens.type(), 1); }
  Script Alone(Ints cuts) const {
    return {Tokens(1, kLength), Ones(Tokens(1, kLength)), std::move(cuts)};
  }
  // A step follows the prompt, unless steps are at fault anyway.
  Ints EndingInStep(int64_t length) const {
    return takes_steps_ ? Ints{length - 1, 1} : Ints{length};
  }

  Rule LaterTokens() const {
    constexpr int64_t kKept = kLength - 2;
    Script script = Alone({kLength});
    std::ranges::copy(Tokens(0, kLength - kKept).values<int64_t>(),
                      script.tokens.mutable_values<int64_t>().begin() + kKept);
    return {"later tokens change nothing",
            uses_.several_tokens,
            script,
            0,
            kKept,
            "a call has several tokens",
            RangeOf(decoder_->tokens, 1, "[1,1]")};
  }

  Rule OtherSequences() const {
    const Tensor both = Stretch(tokens_, 1, 0, kLength);
    return {"other sequences change nothing",
            uses_.batches,
            {both, Ones(both), EndingInStep(kLength)},
            0,
            kLength,
            "a batch has several sequences",
            RangeOf(decoder_->tokens, 0, "[1,1]")};
  }

  Rule Padded(bool on_left) const {
    Script script = {Tokens(1, kDrawnTokens), Ones(Tokens(1, kDrawnTokens)),
                     on_left ? EndingInStep(kDrawnTokens) : Ints{kDrawnTokens}};
    std::ranges::fill(script.mask.mutable_values<int64_t>().last(kPadding), 0);
    for (Tensor* row : {&script.tokens, &script.mask}) {
      const std::span values = row->mutable_values<int64_t>();
      if (on_left) std::ranges::rotate(values, values.begin() + kLength);
    }
    const std::string side = on_left ? "left" : "right";
    const std::string& mask = decoder_->mask.value().name;
    return {fmt::format("padding on the {} changes nothing", side),
            on_left ? uses_.left_padding : uses_.right_padding,
            script,
            on_left ? kPadding : 0,
            kLength,
            fmt::format("a row of {} is padded on the {}", mask, side),
            fmt::format("{}:no-{}-padding", mask, side)};
  }

  // Gives why no rule can be tried.
  std::optional<DecoderTrial> PlayPrefill() {
    const auto obstacle = [](Outcome outcome, std::string reason) {
      return DecoderTrial{
          .rule = "the rules of decoders", .outcome = outcome, .reason = std::move(reason)};
    };
    if (!decoder_->unknown.empty())
      return obstacle(Outcome::kLeftOut,
                      fmt::format("the role of the input {} is not known; give it with --decoder",
                                  decoder_->unknown[0]));
    if (decoder_->takes_one_token && !decoder_->branch)
      return obstacle(Outcome::kRestricted,
                      "it declares one token for each call, and so has no prefill");
    try {
      prefill_ = player_->Play(Alone({kLength}))[0];
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInternal) throw;
      return obstacle(Outcome::kRestricted, fmt::format("it refuses a prefill: {}", error.what()));
    }
    if (std::ranges::any_of(player_->GraphFor(prefill_.inputs).nodes(), &Node::Is<DynamicRange>))
      return obstacle(Outcome::kLeftOut,
                      "it quantises by the range of each call, so every token moves the others");
    if (!AllFinite(prefill_.outputs.at(decoder_->logits)))
      return obstacle(Outcome::kLeftOut, "the logits of a prefill are not finite");
    return std::nullopt;
  }

  const NamedTensors& Exact() {
    if (!exact_) exact_ = player_->Play(Alone({kLength}), Precision::kFloat64)[0].outputs;
    return *exact_;
  }

  double BoundOf(const std::string& output) {
    return std::max(kFloor,
                    kFactor * RelativeError(prefill_.outputs.at(output), Exact().at(output)));
  }

  std::optional<Overlap> OverlapAt(const std::string& output, const Tensor& got,
                                   const Tensor& expected, const Placing& placing) const {
    const bool has_last_row_only =
        output == decoder_->logits && (expected.type().rank() != 3 || expected.shape()[1] == 1);
    if (!has_last_row_only) return OverlapOf(got, expected, placing);
    if (placing.past + placing.count != placing.left + kLength || placing.compared < kLength)
      return std::nullopt;
    return Overlap{got.Rows(placing.batch - 1, 1), expected};
  }

  // Of the first call that is beyond a bound, if one is.
  Worst Compare(const Rule& rule, const std::vector<Played>& calls, const NamedTensors& expected) {
    std::vector<std::string> outputs = {decoder_->logits};
    // A file that counts the padding among its positions may rightly rotate the keys further.
    for (const Cache& cache : decoder_->caches) {
      if (!cache.is_cross && (rule.left == 0 || decoder_->positions))
        outputs.push_back(cache.present);
    }
    Worst worst;
    Placing placing = {kLength, rule.script.tokens.shape()[0], 0, 0, rule.left, rule.compared};
    for (size_t call = 0; call < calls.size() && worst.agrees(); ++call) {
      placing.past += std::exchange(placing.count, rule.script.cuts[call]);
      for (const std::string& output : outputs) {
        const std::optional<Overlap> overlap =
            OverlapAt(output, calls[call].outputs.at(output), expected.at(output), placing);
        const double error = overlap ? RelativeError(overlap->got, overlap->expected) : 0;
        const double bound = error > kFloor ? BoundOf(output) : kFloor;
        if (std::pair(error > bound, error) > std::pair(!worst.agrees(), worst.error))
          worst = {error, bound, call, placing, output};
      }
    }
    return worst;
  }

  void AddFinding(const Rule& rule, const Worst& worst, const NamedTensors& witness) {
    const Comparison comparison = {worst.error / worst.bound, std::nullopt, worst.error,
                                   worst.bound, /*in_l2=*/true};
    const Blame blame = {.culprit = Culprit::kModel,
                         .site = {FirstToPart(*player_, witness, prefill_.inputs, worst.placing,
                                              worst.output, worst.bound / 4),
                                  worst.output, comparison},
                         .detail = fmt::format("it is not so that {}: {} is off by a relative "
                                               "error of {:.2g} from that of one plain prefill",
                                               rule.text, worst.output, worst.error)};
    const auto is_known = [&](const Finding& other) {
      return other.blame.site.nodes == blame.site.nodes;
    };
    if (std::ranges::any_of(results_.findings, is_known)) return;
    results_.findings.push_back({.blame = blame,
                                 .condition = rule.condition,
                                 .rule_out = {"--assume", rule.assumption},
                                 .witness = witness});
  }

  void Try(const Rule& rule, const std::string& restriction = "") {
    DecoderTrial& trial = results_.trials.emplace_back(rule.text);
    if (!rule.is_used || !restriction.empty()) {
      trial = {rule.text, rule.is_used ? Outcome::kRestricted : Outcome::kLeftOut, 0,
               rule.is_used ? restriction : "such inputs are ruled out"};
      return;
    }
    std::vector<Played> calls;
    try {
      calls = player_->Play(rule.script);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInternal) throw;
      trial = {rule.text, Outcome::kRestricted, 0,
               fmt::format("it refuses such inputs: {}", error.what())};
      return;
    }
    Worst worst = Compare(rule, calls, prefill_.outputs);
    // Only what float64 bears out is a fault. Codes flip in float32, and a net may amplify
    // rounding.
    if (!worst.agrees())
      worst = Compare(rule, player_->Play(rule.script, Precision::kFloat64), Exact());
    trial.error = worst.error;
    if (worst.agrees()) return;
    trial.outcome = Outcome::kBroken;
    AddFinding(rule, worst, calls[worst.call].inputs);
  }

  // A prompt, a step and a chunk, as a session's state runs them.
  double ErrorOfState(const CompileOptions& compile) {
    constexpr int64_t kCapacity = 512;
    constexpr size_t kMostPlans = 8;
    DecoderPlans plans(*decoder_, player_->blueprint(), compile, kMostPlans);
    Sequence sequence(plans, player_->Constants(1), kCapacity, nullptr);
    const Ints tokens = Tokens(1, kLength).ToInts();
    const Tensor& expected = Exact().at(decoder_->logits);
    const int64_t rows = expected.size() / expected.shape().back();
    double error = 0;
    for (const int64_t end : {kLength - 3, kLength - 2, kLength}) {
      const Tensor got =
          sequence.Feed(std::span(tokens).first(end).subspan(sequence.length()), nullptr);
      if (const int64_t row = rows - 1 - (kLength - end); row >= 0)
        error =
            std::max(error, RelativeError(got, expected.Reshaped({rows, got.size()}).Rows(row, 1)));
    }
    return error;
  }

  void TryState(const CompileOptions& compile) {
    DecoderTrial& trial = results_.trials.emplace_back(
        "a session's state gives what the prefill gives", Outcome::kLeftOut);
    if (compile.kernels.arithmetic != Arithmetic::kF32 ||
        HasQuantizers(player_->GraphFor(prefill_.inputs))) {
      trial.reason = "a value that rounds the other way moves the logits too far";
      return;
    }
    try {
      trial.error = ErrorOfState(compile);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInternal) throw;
      trial.reason = error.what();
      return;
    }
    const double bound = BoundOf(decoder_->logits);
    trial.outcome = trial.error <= bound ? Outcome::kHolds : Outcome::kBroken;
    if (trial.outcome == Outcome::kHolds) return;
    const std::vector<std::string> nodes = player_->GraphFor(prefill_.inputs)
                                               .FindOutput(decoder_->logits)
                                               .value()
                                               .producer()
                                               .sources();
    results_.findings.push_back(
        {.blame = {.culprit = Culprit::kExecutor,
                   .site = {nodes,
                            decoder_->logits,
                            {trial.error / bound, std::nullopt, trial.error, bound,
                             /*in_l2=*/true}},
                   .detail = "a session's state gives other logits than one plain prefill"},
         .rule_out = {"--accept", nodes.back()},
         .witness = prefill_.inputs});
  }

  Player* player_;
  const Decoder* decoder_;
  // The second row starts with the prefill's.
  Tensor tokens_;
  DecoderUses uses_;
  Played prefill_;
  std::optional<NamedTensors> exact_;
  bool takes_steps_ = false;
  RuleResults results_;
};

}  // namespace

RuleResults TryRules(Player& player, const Tensor& tokens, const DecoderUses& uses,
                     const CompileOptions* compile) {
  return Examination(player, tokens, uses).Run(compile);
}

}  // namespace netparity
