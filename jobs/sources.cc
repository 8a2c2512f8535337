#include "jobs/sources.h"

#include <algorithm>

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
  fit = needs_fitting ? search::FitSizes(
                            search::Hasty(model.blueprint, request.inputs, assumptions), dimensions)
                      : search::Fit{dimensions.AllAt(1)};
}

NamedTensors Sources::InputsAt(const Sizes& sizes) const {
  NamedTensors inputs = given.input_values;
  inputs.merge(examples.At(dimensions, sizes));
  return inputs;
}

std::vector<Sizes> Sources::FirstSizes() const {
  if (!examples.empty()) return {examples.SizesOf(dimensions)};
  if (!fit) {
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
