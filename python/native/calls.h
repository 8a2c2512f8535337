// Work without the GIL, in a process that may fork or end at any time.
//
// A fork must find no lock of ours held, and the interpreter must not end under a thread that is
// about to take the GIL back. So before either, Python calls HoldCalls(). All of these need the
// GIL.
#pragma once

#include <absl/functional/function_ref.h>

namespace netparity::python {

void WithoutGil(absl::FunctionRef<void()> work);

// Waits for the work that other threads have begun. Until it is undone, further work keeps the GIL.
void HoldCalls();
void ResumeCalls();
// For a child, in which the threads that held calls do not exist.
void ForgetHolds();

}  // namespace netparity::python
