load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = [":users"])

# Whatever runs a model must do without LibTorch. Tests below //check have :for_tests.
package_group(
    name = "users",
    includes = ["//:above_check"],
    packages = ["//kernels/nnpack"],
)

np_library(
    name = "for_tests",
    testonly = True,
    visibility = ["//:above_kernels"],
    deps = [
        ":evaluate",
        ":libtorch",
    ],
)

np_library(
    name = "evaluate",
    srcs = [
        "aten.h",
        "elementwise.cc",
        "evaluate.cc",
        "evaluate_op.cc",
        "gather.cc",
        "gradients.cc",
        "kernels.h",
        "linear.cc",
        "movement.cc",
        "normalization.cc",
        "quantized.cc",
        "recurrent.cc",
        "reduction.cc",
        "selection.cc",
        "spatial.cc",
    ],
    hdrs = [
        "evaluate.h",
        "evaluate_op.h",
    ],
    implementation_deps = [
        ":working_memory",
        "//graph:limits",
        "@netparity_cc//:libtorch",
    ],
    deps = ["//graph"],
)

np_library(
    name = "libtorch",
    srcs = ["backend.cc"],
    deps = [
        ":evaluate",
        "//kernels:backend",
    ],
    alwayslink = True,
)

np_test(
    name = "evaluate_test",
    srcs = ["evaluate_test.cc"],
    runs_kernels = True,
    deps = [
        ":evaluate",
        "//graph:text",
        "//graph/testing:matchers",
        "@netparity_cc//:libtorch",
    ],
)

np_library(
    name = "aten",
    hdrs = ["aten.h"],
    deps = [
        ":evaluate",
        "@netparity_cc//:libtorch",
    ],
)

np_library(
    name = "autograd",
    srcs = ["autograd.cc"],
    hdrs = ["autograd.h"],
    implementation_deps = [":aten"],
    deps = [":evaluate"],
)

np_library(
    name = "working_memory",
    srcs = ["working_memory.cc"],
    hdrs = ["working_memory.h"],
    deps = ["//graph"],
)

np_library(
    name = "allocator",
    srcs = ["allocator.cc"],
    hdrs = ["allocator.h"],
    implementation_deps = [
        "//graph:aligned",
        "@netparity_cc//:libtorch",
    ],
)
