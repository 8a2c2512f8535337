#include "python/native/calls.h"

#include <nanobind/nanobind.h>

#include <chrono>
#include <thread>

namespace netparity::python {
namespace {

// The GIL guards these.
int holds = 0;
int calls = 0;
int waiters = 0;
// A signal's handler runs within a call.
thread_local int own_calls = 0;

struct Counted {
  Counted() {
    ++calls;
    ++own_calls;
  }
  ~Counted() {
    --calls;
    --own_calls;
  }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
};

void Pause() {
  const nanobind::gil_scoped_release released;
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace

void WithoutGil(absl::FunctionRef<void()> work) {
  // Work that keeps the GIL must not wait for a turn that another call has.
  ++waiters;
  while (holds > 0 && calls > own_calls) Pause();
  --waiters;
  if (holds > 0) {
    work();
    return;
  }
  const Counted counted;
  const nanobind::gil_scoped_release released;
  work();
}

void HoldCalls() {
  ++holds;
  while (calls > own_calls || waiters > 0) Pause();
}

void ResumeCalls() { --holds; }

void ForgetHolds() { holds = 0; }

}  // namespace netparity::python
