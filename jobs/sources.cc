#include "jobs/sources.h"

#include <algorithm>

#include "check/decoders/sizes.h"
#include "check/exports/original.h"
#include "check/search/inputs/early.h"
#include "graph/error.h"
#include "models/models.h"

namespace netparity::jobs {
namespace {

bool ChoosesSizes(const Request& request) {
  const ExternalRuntime* runtime = request.other_runtime();
  // A built-in model declares no batch, so a file that was saved from it has frozen none.
  if (request.other_model() != nullptr && FindBuiltInModel(request.model) != nullptr) return false;
  // A command that is not given the model has one of its own, which may be built for one size.
  return request.search_effort > 0 && (runtime == nullptr || !runtime->MissingPlaceholder());
}

// Roles may be given for both files at once, so each takes those that name a port of its own.
std::vector<std::string> RolesFor(const Interface& interface, std::vector<std::string> roles,
                                  const Interface& other) {
  const auto has = [](const Interface& ports, const std::string& role) {
    const auto is_named = [&](const Declaration& port) {
      return role.ends_with("=" + port.name) || role.ends_with(":" + port.name);
    };
    return std::ranges::any_of(ports.inputs, is_named) ||
           std::ranges::any_of(ports.outputs, is_named);
  };
  std::erase_if(roles,
                [&](const std::string& role) { return !has(interface, role) && has(other, role); });
  return roles;
}

void FindDecoders(const Request& request, Sources& sources) {
  const Interface& ours = sources.model.interface;
  const Interface none;
  const Interface& theirs = sources.candidate ? sources.candidate->interface() : none;
  sources.decoder = WithContext(request.model, [&] {
    return RecognizeDecoder(ours, RolesFor(ours, request.decoder_roles, theirs));
  });
  if (!sources.decoder) return;
  sources.notes.push_back(
      fmt::format("it is taken for a decoder with {}; --decoder corrects that", *sources.decoder));
  sources.relations = RelationsOf(sources.MakePlayer(request.inputs.seed), sources.dimensions);
  if (!sources.candidate) return;
  const std::optional<Decoder> other = WithContext(request.candidate_name().value(), [&] {
    return RecognizeDecoder(theirs, RolesFor(theirs, request.decoder_roles, ours));
  });
  if (other)
    sources.candidate->SetKnownPairs(
        sources.decoder_pair.emplace(*sources.decoder, *other, sources.given.input_values).names());
}

}  // namespace

std::optional<std::filesystem::path> AssumptionsFileOf(const Request& request) {
  if (request.assumptions_file) return request.assumptions_file;
  const std::vector<std::filesystem::path> files = FilesOf(request.model);
  std::error_code error;
  if (files.empty() || !std::filesystem::exists(search::AssumptionsBeside(files[0]), error))
    return std::nullopt;
  return search::AssumptionsBeside(files[0]);
}

Sources::Sources(const Request& request)
    : given(WithInputsRead(request.load)),
      // Two large models fit in memory only if a weight that was transposed is let go.
      model(LoadSource(request.model, request.load.init,
                       request.other_model() != nullptr ? Weights::kReleasable : Weights::kHeld)),
      assumptions(request.assumptions),
      chooses_sizes(ChoosesSizes(request)) {
  if (const OtherModel* other = request.other_model()) candidate.emplace(other->name, request.load);
  const std::optional<std::filesystem::path> file = AssumptionsFileOf(request);
  if (file && (request.search_effort > 0 || request.assumptions_file)) {
    assumptions.AddFile(*file);
    notes.push_back(
        fmt::format("assumptions and accepted findings are read from {}", file->string()));
  }
  if (request.examples) {
    examples = WithContext(request.examples->string(), [&] {
      return Examples(ReadInputs(*request.examples), model.interface);
    });
    examples.AddShapes(model.interface, given);
  }
  dimensions = WithContext(request.model,
                           [&] { return search::Dimensions(model.interface, given, assumptions); });
  // A module's examples say what its inputs are like.
  if (request.exported_from() == nullptr) FindDecoders(request, *this);
  if (!chooses_sizes) return;
  if (const ExportedFrom* source = request.exported_from()) {
    // The file may refuse sizes that it should take, so it is not the one to ask.
    fit = FitByAsking(dimensions, examples.SizesOf(dimensions), [&](const Sizes& sizes) {
      return source->original->Run(InputsAt(sizes), /*exact=*/true).has_value();
    });
    return;
  }
  // A built-in model takes any batch, and is known by its speed at a batch of 1.
  const bool needs_fitting =
      !dimensions.open().empty() && FindBuiltInModel(request.model) == nullptr;
  fit = needs_fitting
            ? search::FitSizes(search::Hasty(model.blueprint, request.inputs, assumptions),
                               dimensions, relations)
            : search::Fit{dimensions.AllAt(1)};
}

Player Sources::MakePlayer(uint64_t seed, Blueprint blueprint) const {
  return {decoder.value(), std::move(blueprint), store,
          dimensions.ShapesAt(fit ? fit->sizes : Sizes()), seed};
}

NamedTensors Sources::InputsAt(const Sizes& sizes) const {
  NamedTensors inputs = given.input_values;
  inputs.merge(examples.At(dimensions, sizes));
  return inputs;
}

std::vector<Sizes> Sources::FirstSizes() const {
  if (!examples.empty()) return {examples.SizesOf(dimensions)};
  if (!fit) {
    if (!relations.empty())
      return {search::Fit{.relations = relations}.Related(dimensions.AllAt(1))};
    // With no sizes, each is 1 and gets a note.
    const bool excludes_1 = std::ranges::any_of(
        dimensions.open(), [](const search::Dimension& open) { return open.least > 1; });
    return {excludes_1 ? dimensions.AllAt(1) : Sizes()};
  }
  std::vector<Sizes> sizes = {fit->sizes};
  if (!candidate) return sizes;
  // Where the candidate has frozen a size, the rest of it can still be checked at that size.
  for (const Sizes& other : {dimensions.FixedBy(candidate->interface()), dimensions.AllAt(1)}) {
    if (dimensions.Allow(other) && std::ranges::count(sizes, fit->Related(other)) == 0)
      sizes.push_back(fit->Related(other));
  }
  return sizes;
}

}  // namespace netparity::jobs
