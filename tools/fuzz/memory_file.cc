#include "tools/fuzz/memory_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <string_view>

#include "graph/error.h"

namespace netparity::fuzz {

std::filesystem::path AsFile(std::string_view bytes) {
  static const int kFile = memfd_create("input", 0);
  if (ftruncate(kFile, 0) != 0 || pwrite(kFile, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    FailInternal("cannot write the input");
  return fmt::format("/proc/self/fd/{}", kFile);
}

}  // namespace netparity::fuzz
