load("//tools/build:cc.bzl", "np_binary")

np_binary(
    name = "compile_time",
    srcs = ["compile_time.cc"],
    deps = [
        "//kernels/cpu",
        "//rewrite:passes",
        "//runtime",
        "@netparity_cc//:benchmark",
    ],
)

np_binary(
    name = "shapes",
    srcs = ["shapes.cc"],
    deps = [
        "//formats/onnx",
        "//netparity:session",
        "//runtime/tuning:stopwatch",
    ],
)
