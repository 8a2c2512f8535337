// What the inputs and outputs of a language model with a cache are for, as far as their names and
// shapes tell. docs/decoders.md has the rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/interface.h"

namespace netparity {

struct Cache {
  Declaration past;
  std::string present;
  // Along which it has a row for each token.
  int64_t axis = 0;
  // Whether it is of the encoder's tokens. The first call gives it, and it never grows.
  bool is_cross = false;
};

// With B sequences, S new tokens and a past of P. Each declaration has a shape and a type.
struct Decoder {
  // [B, S]
  Declaration tokens;
  // [B, P + S], with 0 for padding.
  std::optional<Declaration> mask;
  // [B, S]: how many real tokens come before each.
  std::optional<Declaration> positions;
  // [S]: where each lies in the cache.
  std::optional<Declaration> places;
  // Whether there is a past, for a file that holds a graph for either case.
  std::optional<Declaration> branch;
  std::string logits;
  // By layer, with keys before values. At least one is not cross.
  std::vector<Cache> caches;
  // They stay the same from call to call, as an encoder's results do.
  std::vector<Declaration> constants;
  // The names of the inputs that are none of those.
  std::vector<std::string> unknown;
  // Whether the outputs are declared for one new token only.
  bool takes_one_token = false;

  const Cache& first_cache() const;
};

// None if the model is no such decoder. Each of `roles` corrects the guess, and is "none",
// "cache=PAST:PRESENT" or ROLE=NAME. Throws if one is wrong, or if they make no decoder.
std::optional<Decoder> RecognizeDecoder(const Interface& interface,
                                        const std::vector<std::string>& roles = {});

// "tokens input_ids, mask attention_mask, 60 caches"
std::string format_as(const Decoder& decoder);

}  // namespace netparity
