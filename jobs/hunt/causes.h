// Tells whether two failures have one cause.
#pragma once

#include <string>

#include "jobs/fuzz.h"

namespace netparity::jobs {

// What a failure says of itself, without the names, numbers and paths that change from model to
// model. Empty for wrong values, and for a crash that says nothing.
std::string Gist(const Failure& failure);

// Some faults lie in a type, and show in any operator: "rounding" for values that are only a little
// off, "large integers" or "saturation". Empty for the rest.
std::string TraitOf(const Reduction& reduction);

// Whichever tools they are of. Unless their gists decide it, both must have been reduced.
bool HaveSameCause(const FuzzTally::Finding& one, const FuzzTally::Finding& other);

// Counts the finding as a repeat if an earlier one of its tool has the same cause, and takes that
// one's place if it needs fewer operators. Gives the entry if the finding is kept, or else null.
FuzzTally::Finding* AddFinding(FuzzTally::Finding finding, FuzzTally& tally);

}  // namespace netparity::jobs
