load("//tools/build:cc.bzl", "np_binary")

np_binary(
    name = "netparity",
    visibility = ["//visibility:public"],
    deps = [
        "//kernels/onednn",
        "//rewrite:passes",
        "//tools/cli:main",
    ],
)
