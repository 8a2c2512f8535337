// One sequence of tokens on its way through a decoder. docs/decoders.md has the method.
//
//   DecoderPlans plans(decoder, blueprint, options, 64);
//   Sequence sequence(plans, {}, 4096, execute);
//   const Tensor logits = sequence.Feed(prompt, execute);
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "formats/decoders/decoder.h"
#include "runtime/decoding/cache_rows.h"
#include "runtime/session/plan_cache.h"

namespace netparity {

// How a model is given a past.
struct PastForm {
  enum class Padding : std::uint8_t {
    // A copy with no room, for which each length needs a plan of its own.
    kNone,
    kInFront,
    kBehind,
  };

  Padding padding = Padding::kNone;
  int64_t capacity = 0;
  // Whether several new tokens may follow it in one call.
  bool takes_chunks = false;
};

// What all the sequences of one model share. Any number of threads may use it.
class DecoderPlans {
 public:
  DecoderPlans(Decoder decoder, Blueprint blueprint, CompileOptions options, size_t most_plans);

  const Decoder& decoder() const { return decoder_; }
  PlanCache::Counts counts() const { return plans_.counts(); }

 private:
  friend class Sequence;

  Decoder decoder_;
  PlanCache plans_;
  std::mutex mutex_;
  // By capacity.
  std::map<int64_t, PastForm> forms_;
};

// One thread uses it at a time.
class Sequence {
 public:
  using Execute = PlanCache::Execute;

  static constexpr int64_t kMostCapacity = 1 << 20;

  // The plans outlive it. `constants` has the decoder's inputs that no call changes.
  Sequence(DecoderPlans& plans, NamedTensors constants, int64_t capacity, const Execute& execute);

  // Gives the float32 logits that follow the last token. If it throws, nothing has been added.
  Tensor Feed(std::span<const int64_t> tokens, const Execute& execute);
  // Forgets all but the first tokens.
  void Rewind(int64_t length);

  int64_t length() const { return length_; }
  bool is_in_place() const { return form_.padding != PastForm::Padding::kNone; }

 private:
  Sequence(DecoderPlans& plans, NamedTensors constants, const PastForm& form);

  // With room for at least `needed` tokens, and for up to `wanted`.
  PastForm ChooseForm(int64_t needed, int64_t wanted, const Execute& execute) const;
  PastForm Probe(int64_t capacity, const Execute& execute) const;
  void MakeRoom(int64_t needed, const Execute& execute);
  NamedTensors InputsFor(std::span<const int64_t> tokens) const;
  // One call. Gives its outputs.
  NamedTensors Advance(std::span<const int64_t> tokens, const Execute& execute);

  DecoderPlans* plans_;
  // With the cross caches, once the first call has given them.
  NamedTensors constants_;
  PastForm form_;
  // By the name of the past, once the first call has shown their shapes.
  std::map<std::string, CacheRows> caches_;
  int64_t length_ = 0;
};

}  // namespace netparity
