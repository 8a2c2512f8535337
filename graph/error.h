// The one exception type. It gathers context on its way up:
//
//   WithContext(path, [&] { Require(rank == 4, "expected 4 dimensions, got {}", rank); });
//
// throws "model.pb: expected 4 dimensions, got 3".
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace netparity {

enum class ErrorKind : std::uint8_t {
  kBadInput,     // The caller's file, flag or argument is wrong.
  kUnsupported,  // It is valid, but netparity cannot do it.
  kInternal,     // A pass or a backend failed.
};

class Error : public std::exception {
 public:
  Error(ErrorKind kind, std::string message) : kind_(kind), message_(std::move(message)) {}

  ErrorKind kind() const { return kind_; }
  const char* what() const noexcept override { return message_.c_str(); }
  void AddContext(std::string_view context);

 private:
  ErrorKind kind_;
  std::string message_;
};

[[noreturn]] void ThrowError(ErrorKind kind, fmt::string_view format, fmt::format_args args);

template <typename... Args>
[[noreturn]] void Fail(fmt::format_string<Args...> format, Args&&... args) {
  ThrowError(ErrorKind::kBadInput, format.get(), fmt::make_format_args(args...));
}

template <typename... Args>
[[noreturn]] void FailUnsupported(fmt::format_string<Args...> format, Args&&... args) {
  ThrowError(ErrorKind::kUnsupported, format.get(), fmt::make_format_args(args...));
}

template <typename... Args>
[[noreturn]] void FailInternal(fmt::format_string<Args...> format, Args&&... args) {
  ThrowError(ErrorKind::kInternal, format.get(), fmt::make_format_args(args...));
}

template <typename... Args>
void Require(bool holds, fmt::format_string<Args...> format, Args&&... args) {
  if (!holds) ThrowError(ErrorKind::kBadInput, format.get(), fmt::make_format_args(args...));
}

// Rethrows the exception being handled as an Error with `context` in front of its message.
// A library's own exception becomes an internal error.
[[noreturn]] void RethrowWithContext(std::string_view context);

template <typename Function>
decltype(auto) WithContext(std::string_view context, Function&& function) {
  try {
    return std::forward<Function>(function)();
  } catch (...) {
    RethrowWithContext(context);
  }
}

}  // namespace netparity
