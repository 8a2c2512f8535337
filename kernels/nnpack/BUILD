load("//tools/build:cc.bzl", "np_library")

np_library(
    name = "nnpack",
    srcs = ["backend.cc"],
    implementation_deps = ["@netparity_cc//:libtorch"],
    visibility = ["//:above_kernels"],
    deps = ["//kernels:backend"],
    alwayslink = True,
)
