load("//tools/build:cc.bzl", "np_binary", "np_test")

np_binary(
    name = "netparity",
    visibility = ["//visibility:public"],
    deps = [
        "//kernels/nnpack",
        "//kernels/onednn",
        "//rewrite:passes",
        "//tools/cli:main",
    ],
)

np_test(
    name = "netparity_test",
    size = "medium",
    srcs = ["netparity_test.cc"],
    data = [":netparity"],
    runs_kernels = True,
    deps = [
        "//formats:file",
        "//formats/npy",
        "//graph/testing:matchers",
        "@netparity_cc//:json",
    ],
)
