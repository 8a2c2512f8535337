load("//rewrite:pass.bzl", "np_pass")
load("//tools/build:cc.bzl", "np_library")

package(default_visibility = ["//:above_rewrite"])

np_library(
    name = "affine",
    srcs = ["affine.cc"],
    hdrs = ["affine.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//graph:codes",
        "//kernels/plain:recipe",
        "//rewrite:rule",
    ],
)

np_pass(
    name = "fold_batch_norm",
    deps = [":affine"],
)

np_pass(
    name = "fold_pad",
    deps = [
        "//rewrite:matching",
        "//rewrite:rule",
    ],
)

np_pass(
    name = "fold_scale_shift",
    deps = [":affine"],
)

np_pass(
    name = "fold_transpose",
    deps = ["//rewrite:rule"],
)

np_pass(
    name = "fuse_conv_bn",
    deps = [":affine"],
)
