#include "graph/error.h"

#include <cerrno>
#include <new>

namespace netparity {

void Error::AddContext(std::string_view context) {
  message_ = fmt::format("{}: {}", context, message_);
}

void ThrowError(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  throw Error(kind, fmt::vformat(format, args));
}

void RethrowWithContext(std::string_view context) {
  try {
    throw;
  } catch (Error& error) {
    error.AddContext(context);
    throw;
  } catch (const std::bad_alloc&) {
    FailUnsupported("{}: out of memory", context);
  } catch (const std::exception& error) {
    // oneDNN reports a failed allocation as any other failure.
    if (errno == ENOMEM) FailUnsupported("{}: out of memory", context);
    // LibTorch appends a stack trace to its first line.
    const std::string_view message = error.what();
    FailInternal("{}: {}", context, message.substr(0, message.find('\n')));
  }
}

}  // namespace netparity
