#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <ostream>
#include <string>

#include "graph/error.h"
#include "graph/tensor.h"

namespace netparity {

inline void PrintTo(const Tensor& tensor, std::ostream* out) {
  *out << format_as(tensor.type());
  for (int64_t i = 0; i < std::min<int64_t>(tensor.size(), 16); ++i) *out << ' ' << tensor.At(i);
}

namespace test {

// EXPECT_THAT([&] { ... }, FailsWith("no axis 3"));
inline auto FailsWith(const std::string& text, ErrorKind kind = ErrorKind::kBadInput) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::what, testing::HasSubstr(text)),
                     testing::Property(&Error::kind, kind)));
}

// A new, empty folder for the running test.
inline std::filesystem::path ScratchFolder() {
  std::string path = testing::TempDir() + "scratch.XXXXXX";
  if (mkdtemp(path.data()) == nullptr) FailInternal("cannot make {}", path);
  return path;
}

}  // namespace test
}  // namespace netparity
