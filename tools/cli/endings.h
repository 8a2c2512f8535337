// The ways in which the process can end without returning from main.
#pragma once

#include <string_view>

namespace netparity::cli {

// From now on, a signal that ends the process first stops the candidate command and removes the
// temporary files. So does a library that calls exit, whose status must not pass for a verdict.
void CleanUpAtAnyEnd();

// Call it last in main. It does not return if a signal has come meanwhile.
void ExpectExit();

// Whether the process has come close to a limit on its address space. Libraries then fail in all
// kinds of ways.
bool IsShortOfMemory();

inline constexpr std::string_view kMemoryAdvice =
    "give netparity more memory (see `ulimit -v`), or the model smaller sizes";

}  // namespace netparity::cli
