#include "benchmarks/common/cuda.h"

#include <ATen/Context.h>
#include <dlfcn.h>

#include <filesystem>
#include <optional>
#include <string>

namespace netparity::bench {
namespace {

// No symbol leads the linker to LibTorch's CUDA half, which registers itself as it loads. So it is
// opened from beside the other half, where it also finds the CUDA libraries.
std::optional<std::string> LoadCudaHalf() {
  Dl_info cpu_half;
  if (dladdr(reinterpret_cast<void*>(&at::globalContext), &cpu_half) == 0)
    return "LibTorch's own file cannot be found";
  const std::filesystem::path path =
      std::filesystem::canonical(cpu_half.dli_fname).replace_filename("libtorch_cuda.so");
  if (!std::filesystem::exists(path)) return "this LibTorch has no CUDA; build with --config=cuda";
  if (dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr)
    return std::string("LibTorch's CUDA half does not load: ") + dlerror();
  return std::nullopt;
}

// Before anything asks LibTorch about devices, for it remembers its first answer.
const std::optional<std::string> kLoadError = LoadCudaHalf();

}  // namespace

std::optional<std::string> CudaObstacle() {
  if (kLoadError) return kLoadError;
  return at::hasCUDA() ? std::nullopt : std::optional("there is no GPU");
}

}  // namespace netparity::bench
