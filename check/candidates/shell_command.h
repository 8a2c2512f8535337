// Runs a user's command, and makes sure that it ends.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "graph/error.h"

namespace netparity {

class CommandTimeout : public Error {
 public:
  explicit CommandTimeout(std::string message) : Error(ErrorKind::kInternal, std::move(message)) {}
};

struct ShellCall {
  // For messages: "the optimiser".
  std::string_view role;
  std::string command;
  // For the placeholders, by their names.
  std::map<std::string, std::filesystem::path> paths;
  // Besides NETPARITY_SCRATCH, which names a folder that lasts as long as this process.
  std::map<std::string, std::string> environment;
  double timeout_seconds;
};

// Runs it, and then `collect`, which throws what is wrong with the files that it wrote. If it
// fails, hangs or wrote bad files, throws an internal error. The first line says which, and the
// others are the end of what it printed.
void RunShell(const ShellCall& call, const std::function<void()>& collect);

// One word for a shell, with no control character in it.
std::string ShellQuoted(std::string_view word);

}  // namespace netparity
