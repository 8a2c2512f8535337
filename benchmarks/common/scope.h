#pragma once

#include <cstdint>
#include <functional>

namespace netparity::bench {

enum class Vendor : std::uint8_t { kOff, kOn };

// Switches LibTorch's own use of oneDNN and cuDNN on or off for as long as it lives.
class ScopedVendor {
 public:
  explicit ScopedVendor(Vendor vendor);
  ~ScopedVendor();
  ScopedVendor(const ScopedVendor&) = delete;
  ScopedVendor& operator=(const ScopedVendor&) = delete;

 private:
  bool had_onednn_;
  bool had_cudnn_;
};

// Runs the work in the global state that a runner needs, and restores the old one.
using Scope = void (*)(const std::function<void()>& work);
void WithVendor(const std::function<void()>& work);
void WithoutVendor(const std::function<void()>& work);

}  // namespace netparity::bench
