# Copies of a float model in low precision. They are tested through the command, in //tools/tests.

load("//tools/build:cc.bzl", "np_library")

package(default_visibility = ["//:above_check"])

np_library(
    name = "copy",
    srcs = [
        "clamps.cc",
        "copy.cc",
        "partners.cc",
    ],
    hdrs = [
        "clamps.h",
        "copy.h",
        "partners.h",
    ],
    implementation_deps = [
        "//check/candidates:alignment",
        "//graph:codes",
        "//kernels/libtorch:evaluate",
        "//kernels/plain:recipe",
        "//rewrite:pipeline",
        "//rewrite/fold:fold_batch_norm",
        "//rewrite/fold:fold_scale_shift",
        "//rewrite/fold:fuse_conv_bn",
        "//rewrite/quantized:hoist_dequantize",
        "//rewrite/quantized:scale_integer_products",
        "//rewrite/simplify:remove_identity",
    ],
    deps = [
        "//check:result",
        "//formats:model",
    ],
)

np_library(
    name = "overflow",
    srcs = ["overflow.cc"],
    hdrs = ["overflow.h"],
    implementation_deps = ["//kernels/libtorch:evaluate"],
    deps = [
        "//check:result",
        "//formats:model",
    ],
)

np_library(
    name = "loss_meter",
    srcs = ["loss_meter.cc"],
    hdrs = ["loss_meter.h"],
    implementation_deps = [
        "//check/numerics:bf16",
        "//check/search:budget",
        "//kernels/libtorch:evaluate",
    ],
    deps = [":copy"],
)
