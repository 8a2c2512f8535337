#include "benchmarks/common/scope.h"

#include <ATen/Context.h>

#include <functional>

#include "kernels/libtorch/aten.h"

namespace netparity::bench {

ScopedVendor::ScopedVendor(Vendor vendor) {
  libtorch::SwitchOffVendorLibrariesOnce();
  at::Context& context = at::globalContext();
  had_onednn_ = context.userEnabledMkldnn();
  had_cudnn_ = context.userEnabledCuDNN();
  context.setUserEnabledMkldnn(vendor == Vendor::kOn);
  context.setUserEnabledCuDNN(vendor == Vendor::kOn);
  // cuDNN would otherwise round float32 to TF32, and fail the check.
  context.setAllowTF32CuDNN(false);
}

ScopedVendor::~ScopedVendor() {
  at::globalContext().setUserEnabledMkldnn(had_onednn_);
  at::globalContext().setUserEnabledCuDNN(had_cudnn_);
}

void WithVendor(const std::function<void()>& work) {
  const ScopedVendor scope(Vendor::kOn);
  work();
}

void WithoutVendor(const std::function<void()>& work) {
  const ScopedVendor scope(Vendor::kOff);
  work();
}

}  // namespace netparity::bench
