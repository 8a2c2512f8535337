#include "check/candidates/shell_command.h"

#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "formats/file.h"
#include "graph/error.h"

namespace netparity {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTooSlow = "did not finish in";

pid_t StartInOwnGroup(std::string command, const fs::path& log) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::string shell = "/bin/sh";
  std::string flag = "-c";
  const std::array<char*, 4> arguments = {shell.data(), flag.data(), command.data(), nullptr};
  pid_t started = 0;
  const int error =
      posix_spawn(&started, shell.c_str(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    FailInternal("cannot start {}: {}", shell, std::generic_category().message(error));
  return started;
}

// The command has a process group of its own, so that all its children can be stopped.
class ProcessGroup {
 public:
  ProcessGroup(const std::string& command, const fs::path& log)
      : cleanup_([&] { leader_ = StartInOwnGroup(command, log); },
                 [this] {
                   kill(-leader_, SIGKILL);
                   waitpid(leader_, nullptr, 0);
                 }) {}

  // Says what went wrong, if anything did.
  std::optional<std::string> Wait(double seconds) const {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    siginfo_t end = {};
    // WNOWAIT keeps the group's number taken until the rest of the group is stopped.
    while (waitid(P_PID, leader_, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && end.si_pid == 0) {
      if (Clock::now() - start > std::chrono::duration<double>(seconds))
        return fmt::format("{} {:g} s (see --candidate-timeout)", kTooSlow, seconds);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    if (end.si_code != CLD_EXITED) return fmt::format("was killed by signal {}", end.si_status);
    return end.si_status == 0 ? std::nullopt
                              : std::optional(fmt::format("exited with {}", end.si_status));
  }

 private:
  pid_t leader_ = 0;
  Cleanup cleanup_;
};

std::string EndOf(const fs::path& log) {
  constexpr size_t kMostBytes = 4000;
  const size_t size = fs::file_size(log);
  return ReadFile(log, kMostBytes, size - std::min(size, kMostBytes));
}

// /bin/sh need not know the $'...' in which ShellQuoted keeps control characters legible.
std::string PosixQuoted(const std::string& word) {
  if (ShellQuoted(word) == word) return word;
  return "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + "'";
}

std::string WithPaths(const std::string& command, const std::map<std::string, fs::path>& paths) {
  std::vector<std::pair<std::string, std::string>> replacements;
  for (const auto& [name, path] : paths) {
    // The path brings its own quotes, so those that the user wrote around it go.
    for (const std::string_view quote : {"", "'", "\""})
      replacements.emplace_back(fmt::format("{0}{{{1}}}{0}", quote, name),
                                PosixQuoted(path.string()));
  }
  return absl::StrReplaceAll(command, replacements);
}

}  // namespace

void RunShell(const ShellCall& call, const std::function<void()>& collect) {
  static const TemporaryFolder lasting;
  std::string script = "export NETPARITY_SCRATCH=" + PosixQuoted(fs::absolute(lasting.path()));
  for (const auto& [name, value] : call.environment)
    script += fmt::format(" {}={}", name, PosixQuoted(value));
  script += "; " + WithPaths(call.command, call.paths);
  const TemporaryFolder folder;
  const fs::path log = folder.path() / "log";
  std::optional<std::string> fault = ProcessGroup(script, log).Wait(call.timeout_seconds);
  if (!fault) {
    try {
      collect();
      return;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kBadInput) throw;
      fault = error.what();
    }
  }
  const std::string message = fmt::format("{} {}\n{}", call.role, *fault, EndOf(log));
  if (fault->starts_with(kTooSlow)) throw CommandTimeout(message);
  FailInternal("{}", message);
}

std::string ShellQuoted(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./:=,+@%").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const unsigned char c : word) {
    if (c == '\'') {
      quoted += R"('\'')";
    } else if (std::iscntrl(c) != 0) {
      quoted += fmt::format(R"('$'\x{:02x}'')", c);
    } else {
      quoted += static_cast<char>(c);
    }
  }
  return quoted + "'";
}

}  // namespace netparity
