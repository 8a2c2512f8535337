#include "tools/cli/reports/environment.h"

#include <string>
#include <utility>
#include <vector>

#include "graph/error.h"
#include "kernels/backend.h"

namespace netparity::cli {

std::vector<std::pair<std::string, std::string>> Versions() {
  std::vector<std::pair<std::string, std::string>> versions = {
      {"netparity", std::string(kVersion)}};
  for (const Backend* backend : AllBackends())
    versions.emplace_back(backend->name(), backend->Description());
  return versions;
}

}  // namespace netparity::cli
