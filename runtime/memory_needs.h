// What a schedule asks of the memory plan.
#pragma once

#include "runtime/memory_plan.h"
#include "runtime/schedule.h"

namespace netparity {

// Of the arena. A join is one step there.
MemoryNeeds ListMemoryNeeds(const Schedule& schedule);

// Of the buffers inside joins, for when their steps run apart.
MemoryNeeds ListInnerMemoryNeeds(const Schedule& schedule);

}  // namespace netparity
