// Being linked, this ends a test that runs on another kind of processor than its result would be
// cached for. workers.bzl says what NETPARITY_WORKER holds.

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>

namespace netparity {
namespace {

std::string ProcessorFlags() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    if (line.starts_with("flags")) return line + ' ';
  }
  return "";
}

bool CheckWorker() {
  const char* wanted = std::getenv("NETPARITY_WORKER");
  if (wanted == nullptr) return false;
  const std::string flags = ProcessorFlags();
  std::istringstream words(wanted);
  for (std::string word; words >> word;) {
    const bool must_lack = word.starts_with('-');
    const std::string flag = word.substr(must_lack ? 1 : 0);
    const bool lacks = flags.find(' ' + flag + ' ') == std::string::npos;
    if (lacks == must_lack) continue;
    std::cerr << "wrong worker: this processor " << (lacks ? "lacks " : "has ") << flag
              << ", unlike the test's execution platform; name the workers' own with "
                 "--extra_execution_platforms, as docs/cluster.md shows\n";
    std::_Exit(2);
  }
  return true;
}

[[maybe_unused]] const bool kChecked = CheckWorker();

}  // namespace
}  // namespace netparity
