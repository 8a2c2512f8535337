load("//tools/build:cc.bzl", "np_library")

# Tested through //kernels/cpu, in //equivalence_tests.
np_library(
    name = "onednn",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "instruction_set.h",
            "kernels.h",
        ],
    ),
    hdrs = [
        "instruction_set.h",
        "kernels.h",
    ],
    implementation_deps = [
        "//kernels/plain",
        "@netparity_cc//:onednn",
    ],
    visibility = ["//kernels/cpu:__pkg__"],
    deps = ["//kernels/loops"],
)

filegroup(
    name = "sources",
    srcs = glob(
        ["*"],
        exclude = ["*_test.cc"],
    ),
    visibility = ["//kernels/cpu:__pkg__"],
)
