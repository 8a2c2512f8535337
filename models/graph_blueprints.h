// Blueprints of the models that are graphs already, and need no importer.
#pragma once

#include <string>

#include "formats/model.h"
#include "models/models.h"

namespace netparity {

// Only its batch is open.
ModelSource SourceOf(const BuiltInModel& built_in);
// Nothing is open. Errors start with `name`.
ModelSource SourceOf(Graph graph, const std::string& name);

}  // namespace netparity
