#include "runtime/decoding/sequence.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "formats/decoders/calls.h"
#include "graph/analysis/codes.h"
#include "graph/error.h"
#include "runtime/decoding/step_graph.h"

namespace netparity {
namespace {

using Padding = PastForm::Padding;

// So many rows keep the products at full speed, and a longer prompt then needs no more plans.
constexpr int64_t kChunk = 128;

CompileOptions TrustingCaches(const Decoder& decoder, CompileOptions options) {
  for (const Cache& cache : decoder.caches) options.finite_inputs.insert(cache.past.name);
  return options;
}

// Any other kernel would pass over all the room at every step.
bool ReadsOnlyWhatIsFilled(const Plan& plan) {
  const auto reads_cache = [&](const std::optional<Slot>& input) {
    return input && plan.schedule.buffers[input->buffer].is_finite;
  };
  return std::ranges::all_of(plan.schedule.steps, [&](const Step& step) {
    return step.kernel.is_view() || (step.node->Is<GroupedAttention>() && !step.is_reorder) ||
           std::ranges::none_of(step.inputs, reads_cache);
  });
}

// In L2, as a share of the expected values.
double Distance(const Tensor& got, const Tensor& expected) {
  const Tensor a = got.ConvertedTo(DType::kF64);
  const Tensor b = expected.ConvertedTo(DType::kF64);
  double errors = 0;
  double squares = 0;
  for (size_t i = 0; const double value : b.values<double>()) {
    errors += std::pow(a.values<double>()[i++] - value, 2);
    squares += value * value;
  }
  return errors == 0 ? 0 : std::sqrt(errors / squares);
}

}  // namespace

DecoderPlans::DecoderPlans(Decoder decoder, Blueprint blueprint, CompileOptions options,
                           size_t most_plans)
    : decoder_(std::move(decoder)),
      plans_(std::move(blueprint), TrustingCaches(decoder_, std::move(options)), most_plans,
             [this](Graph graph) { return StepGraph(decoder_, std::move(graph)); }) {}

Sequence::Sequence(DecoderPlans& plans, NamedTensors constants, const PastForm& form)
    : plans_(&plans), constants_(std::move(constants)), form_(form) {}

Sequence::Sequence(DecoderPlans& plans, NamedTensors constants, int64_t capacity,
                   const Execute& execute)
    : Sequence(plans, std::move(constants), PastForm()) {
  const Decoder& decoder = plans.decoder();
  Require(1 <= capacity && capacity <= kMostCapacity,
          "the capacity must lie between 1 and {}, got {}", kMostCapacity, capacity);
  if (!decoder.unknown.empty())
    FailUnsupported(
        "the part of the input {0} in decoding is not known; give it a role, such as constant={0}",
        decoder.unknown[0]);
  for (const Declaration& input : decoder.constants)
    Require(constants_.contains(input.name), "no value is given for the input {}", input.name);
  for (auto& [name, value] : constants_) {
    Require(std::ranges::count(decoder.constants, name, &Declaration::name) > 0,
            "the input {} cannot be given; a state takes only: {}", name,
            fmt::join(std::views::transform(decoder.constants, &Declaration::name), ", "));
    value = value.Clone();
  }
  form_ = ChooseForm(1, capacity, execute);
}

PastForm Sequence::ChooseForm(int64_t needed, int64_t wanted, const Execute& execute) const {
  // A table of positions or a stored mask may be too short for more, as GPT-2's are.
  constexpr int64_t kLeastRoom = 512;
  const Decoder& decoder = plans_->decoder();
  if (!decoder.mask || decoder.places) return {.capacity = wanted};
  const std::scoped_lock lock(plans_->mutex_);
  for (int64_t capacity = wanted; capacity >= std::max(needed, std::min(wanted, kLeastRoom));
       capacity /= 2) {
    if (!plans_->forms_.contains(capacity))
      plans_->forms_.emplace(capacity, Probe(capacity, execute));
    if (const PastForm& form = plans_->forms_.at(capacity); form.padding != Padding::kNone)
      return form;
  }
  return {.capacity = wanted};
}

// Nothing says at which end a file takes padding, or whether it does. So the last tokens of a short
// prompt are fed again behind a padded past, and must give what they gave the first time.
PastForm Sequence::Probe(int64_t capacity, const Execute& execute) const {
  constexpr auto kPrompt = std::to_array<int64_t>({1, 2, 3, 0, 2});
  constexpr int64_t kLength = kPrompt.size();
  const Decoder& decoder = plans_->decoder();
  if (capacity < kLength || decoder.takes_one_token) return {};
  Sequence probe(*plans_, constants_, {.capacity = capacity});
  const Tensor logits = probe.Advance(kPrompt, execute).at(decoder.logits);
  NamedTensors rows;
  for (const auto& [name, cache] : probe.caches_) rows.emplace(name, cache.CopyOfFirst(kLength));

  const auto agrees = [&](Padding padding, int64_t count) {
    const std::span tokens = std::span(kPrompt).last(count);
    probe.form_.padding = padding;
    probe.length_ = kLength - count;
    for (auto& [name, cache] : probe.caches_) cache.Write(0, rows.at(name));
    std::shared_ptr<const Plan> plan;
    try {
      plan = plans_->plans_.PlanFor(probe.InputsFor(tokens), execute);
      // Codes flip, and so does what bfloat16 rounds. A wrong form is off by far more.
      const double bound = HasQuantizers(plan->graph) || RoundedStepCount(*plan) > 0 ? 0.1 : 1e-3;
      return ReadsOnlyWhatIsFilled(*plan) &&
             Distance(probe.Advance(tokens, execute).at(decoder.logits), logits) <= bound &&
             std::ranges::all_of(probe.caches_, [&](const auto& entry) {
               return Distance(entry.second.CopyOfFirst(kLength), rows.at(entry.first)) <= bound;
             });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kBadInput) throw;
      return false;
    }
  };
  for (const Padding padding : {Padding::kInFront, Padding::kBehind}) {
    if (agrees(padding, 1)) return {padding, capacity, agrees(padding, 2)};
  }
  return {};
}

void Sequence::MakeRoom(int64_t needed, const Execute& execute) {
  if (needed <= form_.capacity) return;
  Require(needed <= kMostCapacity, "a sequence may have up to {} tokens, got {}", kMostCapacity,
          needed);
  int64_t wanted = form_.capacity;
  while (wanted < needed) wanted *= 2;
  form_ = ChooseForm(needed, wanted, execute);
  for (const Cache& cache : plans_->decoder().caches) {
    const auto found = caches_.find(cache.past.name);
    if (found == caches_.end()) continue;
    const Tensor rows = found->second.CopyOfFirst(length_);
    found->second = CacheRows(rows.type(), cache.axis, form_.capacity);
    found->second.Write(0, rows);
  }
}

NamedTensors Sequence::InputsFor(std::span<const int64_t> tokens) const {
  const int64_t count = std::ssize(tokens);
  const Padding padding = length_ == 0 ? Padding::kNone : form_.padding;
  const int64_t room = padding == Padding::kNone ? 0 : form_.capacity - length_;
  Tensor mask = Tensor::Filled({DType::kI64, {1, room + length_ + count}}, 1);
  const std::span places = mask.mutable_values<int64_t>();
  std::ranges::fill(padding == Padding::kInFront ? places.first(room) : places.last(room), 0);
  NamedTensors inputs = constants_;
  for (const auto& [name, cache] : caches_) {
    if (padding == Padding::kBehind) {
      inputs.emplace(name, cache.PaddedBehind());
    } else {
      inputs.emplace(name, padding == Padding::kInFront ? cache.PaddedInFront(length_)
                                                        : cache.CopyOfFirst(length_));
    }
  }
  return InputsOf(plans_->decoder(),
                  {Tensor::Of({1, count}, tokens), mask, CountingFrom(length_, 1, count)},
                  std::move(inputs));
}

NamedTensors Sequence::Advance(std::span<const int64_t> tokens, const Execute& execute) {
  NamedTensors outputs = plans_->plans_.Run(InputsFor(tokens), execute);
  for (const Cache& cache : plans_->decoder().caches) {
    if (cache.is_cross && length_ > 0) continue;
    const Tensor rows = outputs.at(cache.present).ConvertedTo(cache.past.dtype.value());
    if (cache.is_cross) {
      constants_.insert_or_assign(cache.past.name, rows);
    } else {
      caches_.try_emplace(cache.past.name, rows.type(), cache.axis, form_.capacity)
          .first->second.Write(length_, rows);
    }
  }
  length_ += std::ssize(tokens);
  return outputs;
}

Tensor Sequence::Feed(std::span<const int64_t> tokens, const Execute& execute) {
  Require(!tokens.empty(), "there must be at least one token");
  const int64_t start = length_;
  MakeRoom(start + std::ssize(tokens), execute);
  Tensor logits;
  try {
    while (!tokens.empty()) {
      const bool takes_all = length_ == 0 && !plans_->decoder().takes_one_token;
      const size_t uncut = takes_all ? tokens.size() : 1;
      const size_t count = form_.takes_chunks ? std::min<size_t>(tokens.size(), kChunk) : uncut;
      logits = Advance(tokens.first(count), execute).at(plans_->decoder().logits);
      tokens = tokens.subspan(count);
    }
  } catch (...) {
    Rewind(start);
    throw;
  }
  return logits.ConvertedTo(DType::kF32).Reshaped({logits.size()});
}

void Sequence::Rewind(int64_t length) {
  Require(0 <= length && length <= length_, "cannot go back to {} tokens, for there are {}", length,
          length_);
  length_ = length;
  if (length > 0) return;
  // The next call is then like the first, and has its plan.
  caches_.clear();
  for (const Cache& cache : plans_->decoder().caches) constants_.erase(cache.past.name);
}

}  // namespace netparity
