load("//tools/build:cc.bzl", "np_library", "np_test")

np_library(
    name = "npy",
    srcs = [
        "collections.cc",
        "npy.cc",
    ],
    hdrs = [
        "collections.h",
        "npy.h",
    ],
    implementation_deps = [
        "//formats:file",
        "//formats:lookalikes",
        "//formats:stored_type",
        "//graph:limits",
        "//kernels/plain:recipe",
        "@netparity_cc//:libzip",
    ],
    visibility = ["//:above_formats"],
    deps = [
        "//formats:file_names",
        "//graph:tensor",
    ],
)

np_test(
    name = "npy_test",
    srcs = ["npy_test.cc"],
    data = glob(["testdata/*"]),
    deps = [
        ":npy",
        "//formats:file",
        "//graph/testing:matchers",
        "@netparity_cc//:libzip",
    ],
)

filegroup(
    name = "samples",
    testonly = True,
    srcs = glob(["testdata/*"]),
    visibility = ["//tools:__subpackages__"],
)
