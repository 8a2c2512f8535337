load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_check"])

np_library(
    name = "reduce",
    srcs = ["reduce.cc"],
    hdrs = ["reduce.h"],
    deps = [
        ":excerpts",
        ":minimize",
        "//check/candidates",
        "//check/candidates:external_runtime",
        "//formats/onnx",
    ],
)

np_library(
    name = "minimize",
    srcs = ["minimize.cc"],
    hdrs = ["minimize.h"],
    deps = [],
)

np_test(
    name = "reduce_test",
    srcs = ["reduce_test.cc"],
    runs_kernels = True,
    deps = [
        ":minimize",
        ":reduce",
        "//formats/onnx:export",
        "//graph:text",
        "//graph/testing:matchers",
        "//graph/testing:property",
    ],
)

np_library(
    name = "excerpts",
    srcs = ["excerpts.cc"],
    hdrs = ["excerpts.h"],
    implementation_deps = [
        "//formats/onnx",
        "//formats/onnx:model_file",
        "//formats/onnx:writer",
        "//kernels/libtorch:evaluate",
    ],
    deps = ["//formats:model"],
)
