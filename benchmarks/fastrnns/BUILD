load("//tools/build:cc.bzl", "np_binary", "np_library", "np_test")

np_library(
    name = "sizes",
    hdrs = ["sizes.h"],
    deps = [],
)

np_library(
    name = "registry",
    srcs = [
        "eager_lstm.cc",
        "eager_lstm.h",
        "registry.cc",
    ],
    hdrs = ["registry.h"],
    copts = ["-O1"],
    deps = [
        ":onednn_lstm",
        ":sizes",
        "//benchmarks/common",
        "//check/data:inputs",
        "//models",
        "//models:lstm",
        "//rewrite/gradients",
    ],
)

np_library(
    name = "report",
    srcs = ["report.cc"],
    hdrs = ["report.h"],
    copts = ["-O0"],
    deps = [
        "@netparity_cc//:fmt",
        "@netparity_cc//:json",
    ],
)

np_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    copts = ["-O0"],
    deps = [
        ":sizes",
        "@netparity_cc//:cli11",
    ],
)

np_binary(
    name = "fastrnns",
    srcs = ["main.cc"],
    deps = [
        ":flags",
        ":registry",
        ":report",
    ],
)

np_test(
    name = "fastrnns_test",
    size = "medium",
    srcs = ["fastrnns_test.cc"],
    runs_kernels = True,
    deps = [
        ":registry",
        ":report",
        "//graph/testing:matchers",
    ],
)

np_library(
    name = "onednn_lstm",
    srcs = ["onednn_lstm.cc"],
    hdrs = ["onednn_lstm.h"],
    copts = ["-O0"],
    implementation_deps = [
        "@netparity_cc//:autograd",
        "@netparity_cc//:onednn",
    ],
    deps = ["@netparity_cc//:libtorch"],
)
