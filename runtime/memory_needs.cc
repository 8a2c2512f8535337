#include "runtime/memory_needs.h"

#include "graph/error.h"

namespace netparity {
namespace {

void AddStep(const Schedule& schedule, const Step& step, bool inner, MemoryNeeds& needs) {
  if (step.kernel.is_view()) return;
  const auto counts = [&](const Slot& slot) {
    const Buffer& buffer = schedule.buffers[slot.buffer];
    return !buffer.constant && !buffer.is_lent && buffer.is_inner == inner;
  };
  MemoryNeeds::Step& use = needs.steps.emplace_back();
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    const std::optional<Slot>& input = step.inputs[i];
    if (!input || !counts(*input)) continue;
    use.reads.push_back(input->buffer);
    if (inner) continue;
    if (i == step.kernel.may_overwrite) {
      if (input->type.byte_size() != step.outputs[0].type.byte_size())
        FailInternal("{} cannot overwrite an input of another size", step.kernel.name);
      use.may_overwrite = input->buffer;
    }
    if (i < step.kernel.may_embed.size())
      use.may_embed.emplace_back(input->buffer, step.kernel.may_embed[i]);
  }
  for (const Slot& output : step.outputs) {
    if (counts(output)) use.writes.push_back(output.buffer);
  }
}

MemoryNeeds WithSizes(const Schedule& schedule, bool inner) {
  MemoryNeeds needs;
  for (const Buffer& buffer : schedule.buffers)
    needs.sizes.push_back(buffer.is_inner == inner ? buffer.bytes : 0);
  return needs;
}

}  // namespace

MemoryNeeds ListMemoryNeeds(const Schedule& schedule) {
  MemoryNeeds needs = WithSizes(schedule, /*inner=*/false);
  auto join = schedule.joins.begin();
  for (size_t index = 0; index < schedule.steps.size();) {
    const bool is_joined = join != schedule.joins.end() && join->first == index;
    AddStep(schedule, is_joined ? join->whole : schedule.steps[index], /*inner=*/false, needs);
    index = is_joined ? join++->end : index + 1;
  }
  for (const Slot& output : schedule.outputs) needs.results.push_back(output.buffer);
  return needs;
}

MemoryNeeds ListInnerMemoryNeeds(const Schedule& schedule) {
  if (schedule.joins.empty()) return {};
  MemoryNeeds needs = WithSizes(schedule, /*inner=*/true);
  for (const Join& join : schedule.joins) {
    for (size_t index = join.first; index < join.end; ++index)
      AddStep(schedule, schedule.steps[index], /*inner=*/true, needs);
  }
  return needs;
}

}  // namespace netparity
