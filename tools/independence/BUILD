load(":independence.bzl", "independence_test")

independence_test(
    name = "session_links_no_libtorch_test",
    forbidden = "netparity_cc//:libtorch|//kernels/libtorch",
    found_in = "//netparity",
    subject = "//netparity:session",
)

# A mistake in shared arithmetic would stand on both sides of a check, and cancel out.

independence_test(
    name = "fast_kernels_use_no_libtorch_test",
    forbidden = "netparity_cc//:libtorch|//kernels/libtorch",
    found_in = "//kernels/nnpack",
    subject = "//kernels/cpu",
)

independence_test(
    name = "reference_uses_no_other_kernel_test",
    forbidden = "//kernels/(loops|plain|simd|onednn|cpu|nnpack)|netparity_cc//:(onednn|highway)",
    found_in = "//kernels/cpu",
    subject = "//kernels/libtorch",
)
