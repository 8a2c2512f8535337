load("//tools/build:cc.bzl", "np_binary", "np_test")

np_binary(
    name = "netparity",
    visibility = ["//visibility:public"],
    deps = [
        "//kernels/onednn",
        "//rewrite:passes",
        "//tools/cli:main",
    ],
)

np_test(
    name = "netparity_test",
    srcs = ["netparity_test.cc"],
    runs_kernels = True,
    size = "medium",
    data = [":netparity"],
    deps = ["//formats:file", "//formats/npy", "//graph/testing:matchers", "@netparity_cc//:json"],
)
