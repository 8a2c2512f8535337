// What a decoder's roles say of its dimensions, which its file may name in any way.
#pragma once

#include <vector>

#include "check/decoders/player.h"
#include "check/search/sizes/fitting.h"

namespace netparity {

// The mask is as long as the past and the new tokens together, all caches are equally long, and an
// open width of a head is the one that the model gives.
std::vector<search::Relation> RelationsOf(const Player& player,
                                          const search::Dimensions& dimensions);

// A prefill and a single step, as far as they are allowed.
std::vector<Sizes> PrefillAndStep(const Decoder& decoder, const search::Dimensions& dimensions,
                                  const search::Fit& fit);

}  // namespace netparity
