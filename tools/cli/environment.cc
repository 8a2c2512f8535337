#include "tools/cli/environment.h"

#include <fstream>
#include <map>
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

std::string ProcessorName() {
  std::ifstream info("/proc/cpuinfo");
  std::map<std::string, std::string> fields;
  for (std::string line; std::getline(info, line) && !line.empty();) {
    const size_t colon = line.find(": ");
    if (colon != std::string::npos)
      fields.emplace(line.substr(0, line.find('\t')), line.substr(colon + 2));
  }
  if (!fields.contains("model name")) return "unknown";
  // Virtual machines give one name to several generations.
  return fmt::format("{} (family {}, model {})", fields["model name"], fields["cpu family"],
                     fields["model"]);
}

}  // namespace netparity::cli
