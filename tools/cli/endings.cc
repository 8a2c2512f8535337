#include "tools/cli/endings.h"

#include <fcntl.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <thread>
#include <tuple>

#include "formats/cleanup.h"
#include "tools/cli/exit_status.h"

// Much of this runs in signal handlers or with no memory left, and so allocates nothing.
namespace netparity::cli {
namespace {

constexpr std::array kStops = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,   SIGPIPE, SIGALRM,
                               SIGUSR1, SIGUSR2, SIGXCPU, SIGVTALRM, SIGPWR};
constexpr std::array kCrashes = {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};

sem_t wakes_cleaner;
std::atomic<bool> has_cleaner = false;
std::atomic<bool> is_clean = false;
std::atomic<bool> expects_exit = false;
std::atomic<int> stop_signal = 0;

std::optional<rlim_t> AddressSpaceLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return limit.rlim_cur;
}

rlim_t PeakAddressSpace() {
  std::array<char, 4096> bytes{};
  const int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
  const std::string_view status(bytes.data(),
                                std::max<ssize_t>(read(file, bytes.data(), bytes.size()), 0));
  close(file);
  const size_t digits = status.find_first_of("0123456789", status.find("VmPeak:"));
  rlim_t kilobytes = 0;
  if (digits < status.size()) std::from_chars(status.begin() + digits, status.end(), kilobytes);
  return kilobytes << 10;
}

void Say(std::string_view text) { std::ignore = write(STDERR_FILENO, text.data(), text.size()); }

[[noreturn]] void ExitForLackOfMemory() {
  Say("netparity: out of memory; ");
  Say(kMemoryAdvice);
  Say("\n");
  _exit(kUnsupportedOrInconclusive);
}

void Raise(int signal) {
  static_cast<void>(std::signal(signal, SIG_DFL));
  kill(getpid(), signal);
}

// The calling thread may hold a lock that the cleaner needs, so it does not wait for ever.
void CleanUpAndWait() {
  constexpr int kMostMilliseconds = 2000;
  if (!has_cleaner) return;
  sem_post(&wakes_cleaner);
  for (int waited = 0; waited < kMostMilliseconds && !is_clean; ++waited) usleep(1000);
}

void OnStop(int signal) {
  stop_signal = signal;
  sem_post(&wakes_cleaner);
}

void OnCrash(int signal) {
  CleanUpAndWait();
  if (IsShortOfMemory()) ExitForLackOfMemory();
  Raise(signal);
}

void OnExit() {
  if (expects_exit) return;
  static_cast<void>(std::fflush(stdout));
  CleanUpAndWait();
  if (IsShortOfMemory()) ExitForLackOfMemory();
  Say("netparity: a library ended the process\n");
  _exit(kBackendFailed);
}

// One that is ignored, as under nohup, or that a sanitizer handles, stays so.
void Handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

// The libraries can run out of memory as they start, before any constructor of ours.
void BeforeLibraries(int /*count*/, char** /*arguments*/, char** /*environment*/) {
  if (!AddressSpaceLimit()) return;
  std::set_terminate(std::abort);
  for (const int signal : kCrashes) Handle(signal, OnCrash);
}
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto* kBeforeLibraries = BeforeLibraries;

}  // namespace

void CleanUpAtAnyEnd() {
  sem_init(&wakes_cleaner, 0, 0);
  static_cast<void>(std::atexit(OnExit));
  std::thread([] {
    while (sem_wait(&wakes_cleaner) != 0) {
    }
    try {
      CleanUpForGood();
    } catch (const std::exception&) {
      Say("netparity: some temporary files are left\n");
    }
    is_clean = true;
    if (stop_signal != 0) Raise(stop_signal);
  }).detach();
  has_cleaner = true;
  for (const int signal : kStops) Handle(signal, OnStop);
  for (const int signal : kCrashes) Handle(signal, OnCrash);
  // Past a limit on the size of files, a write should fail as it does on a full disk.
  Handle(SIGXFSZ, SIG_IGN);
}

void ExpectExit() {
  while (stop_signal != 0) pause();
  expects_exit = true;
}

bool IsShortOfMemory() {
  // MKL maps a library of about this size when it is first used, and malloc as much for a thread.
  constexpr rlim_t kLargestRequest = 128 << 20;
  const std::optional<rlim_t> limit = AddressSpaceLimit();
  return limit && PeakAddressSpace() + kLargestRequest > *limit;
}

}  // namespace netparity::cli
