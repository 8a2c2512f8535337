#include "jobs/decoders.h"

#include <algorithm>
#include <ranges>

#include "check/search/inputs/draws.h"
#include "formats/decoders/calls.h"
#include "graph/error.h"

namespace netparity::jobs {
namespace {

using search::Trait;

// Empty if the model takes no prefill.
const NamedTensors& RealPast(const Job& job) {
  std::optional<NamedTensors>& past = job.sources->real_past;
  if (past) return *past;
  past.emplace();
  Player player = job.sources->MakePlayer(job.inputs.seed);
  const Tensor tokens = DrawTokens(job);
  try {
    const NamedTensors outputs =
        player.Play({tokens, Tensor::Filled(tokens.type(), 1), {kDrawnTokens}})[0].outputs;
    for (const Cache& cache : player.decoder().caches)
      past->emplace(cache.past.name, outputs.at(cache.present));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInternal) throw;
  }
  return *past;
}

// Repeated or cut short along each axis.
Tensor Tiled(Tensor x, const Shape& shape) {
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    Ints picks = Iota(shape[axis]);
    for (int64_t& pick : picks) pick %= x.shape()[axis];
    if (shape[axis] != x.shape()[axis])
      x = EvaluateOp(Gather{axis}, {x, Tensor::Of({shape[axis]}, picks)})[0];
  }
  return x;
}

// The sizes that the user leaves possible.
std::pair<int64_t, int64_t> RangeOf(const Job& job, const Declaration& input, int64_t axis) {
  const search::Dimensions& dimensions = job.sources->dimensions;
  const auto open = std::ranges::find(dimensions.open(), search::DimensionName(input, axis),
                                      &search::Dimension::name);
  if (open != dimensions.open().end()) return {open->least, open->most};
  const int64_t size = dimensions.ShapesAt({}).at(input.name)[axis];
  return {size, size};
}

bool MayBePadded(const Job& job, const Declaration& mask, Trait trait) {
  if (const auto given = job.model.inputs.find(mask.name); given != job.model.inputs.end()) {
    const Tensor& values = given->second;
    const int64_t length = values.shape()[1];
    for (int64_t start = 0; start < values.size(); start += length) {
      if (values.At(trait == Trait::kLeftPadding ? start : start + length - 1) == 0) return true;
    }
    return false;
  }
  const search::Domains domains =
      search::InferDomains(job.model.graph, job.inputs, job.sources->assumptions);
  const auto domain = domains.find(mask.name);
  return domain != domains.end() && domain->second.Allows(trait) && domain->second.range.low <= 0;
}

}  // namespace

Tensor DrawTokens(const Job& job) {
  const search::Domains domains = search::InferDomains(
      job.model.graph, {.ranges = job.inputs.ranges}, job.sources->assumptions);
  const TensorType type = {DType::kI64, {2, kDrawnTokens}};
  const auto domain = domains.find(job.sources->decoder.value().tokens.name);
  return domain == domains.end()
             ? RandomTensor(type, {0, 1}, job.inputs.seed)
             : search::Draw(domain->second, type, search::kOrdinaryKind, {job.inputs.seed});
}

DecoderUses UsesOf(const Job& job) {
  const Decoder& decoder = job.sources->decoder.value();
  const bool has_past =
      RangeOf(job, decoder.first_cache().past, decoder.first_cache().axis).second > 0;
  const bool has_several = RangeOf(job, decoder.tokens, 1).second > 1;
  return {.several_tokens = has_several,
          .steps = has_past,
          .chunks = has_past && has_several,
          .batches = RangeOf(job, decoder.tokens, 0).second > 1,
          .left_padding = decoder.mask && MayBePadded(job, *decoder.mask, Trait::kLeftPadding),
          .right_padding = decoder.mask && MayBePadded(job, *decoder.mask, Trait::kRightPadding)};
}

void AddRealPast(const Job& job, search::Contest& contest) {
  constexpr double kMargin = 4;
  const Decoder& decoder = job.sources->decoder.value();
  if (job.counts_past) contest.without.emplace(decoder.mask.value().name, Trait::kRightPadding);
  // Live weights would give another past.
  if (job.request.live_weights) return;
  const int64_t past = job.sources->dimensions.ShapesAt(job.sizes).at(
      decoder.first_cache().past.name)[decoder.first_cache().axis];
  for (const Value input : job.model.graph.inputs()) {
    const std::string& name = input.name();
    if (decoder.positions && name == decoder.positions->name)
      contest.examples.emplace(
          name, CountingFrom(past, input.shape()[0], input.shape()[1]).ConvertedTo(input.dtype()));
    const bool is_cache = std::ranges::any_of(
        decoder.caches, [&](const Cache& cache) { return cache.past.name == name; });
    if (!is_cache || job.inputs.given.contains(name) || !RealPast(job).contains(name)) continue;
    const Tensor& real = RealPast(job).at(name);
    if (real.size() == 0 || real.type().rank() != input.rank() || !AllFinite(real)) continue;
    contest.examples.emplace(name, Tiled(real, input.shape()).ConvertedTo(input.dtype()));
    const double largest = std::ceil(kMargin * LargestValue(real));
    if (largest > 0) contest.limits.emplace(name, ValueRange{-largest, largest});
  }
  // The user's own word on an input counts for more than an example.
  std::erase_if(contest.examples, [&](const auto& entry) {
    return job.sources->examples.empty() && (job.sources->assumptions.of.contains(entry.first) ||
                                             job.inputs.ranges.contains(entry.first));
  });
}

void JudgeDecoder(const Job& job, CheckResult& result) {
  job.request.begin_progress()("trying the rules of decoders", 0);
  Player player = job.sources->MakePlayer(job.inputs.seed);
  // A session would only show again what is known of our rewrite.
  const bool judges_state =
      !result.blame && job.compile.rewrite.backend == "onednn" && !job.compile.rewrite.training;
  RuleResults rules =
      TryRules(player, DrawTokens(job), UsesOf(job), judges_state ? &job.compile : nullptr);
  result.decoder_trials = std::move(rules.trials);
  for (Finding& finding : rules.findings) {
    const std::vector<std::string>& nodes = finding.blame.site.nodes;
    finding.accepted = !nodes.empty() && std::ranges::all_of(nodes, [&](const std::string& node) {
      return job.sources->assumptions.accepted.contains(node);
    });
    result.findings.push_back(std::move(finding));
  }
  std::ranges::stable_partition(result.findings, std::not_fn(&Finding::accepted));
  if (!result.findings.empty() && !result.findings[0].accepted)
    result.blame = result.findings[0].blame;
  result.Conclude();
}

}  // namespace netparity::jobs
