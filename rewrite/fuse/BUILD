load("//rewrite:pass.bzl", "np_pass")
load("//tools/build:cc.bzl", "np_library")

package(default_visibility = ["//:above_rewrite"])

np_library(
    name = "post_ops",
    srcs = ["post_ops.cc"],
    hdrs = ["post_ops.h"],
    visibility = ["//visibility:private"],
    deps = ["//rewrite:rule"],
)

np_pass(
    name = "concat_in_place",
    deps = ["//rewrite:rule"],
)

np_pass(
    name = "fuse_activation",
    deps = [":post_ops"],
)

np_pass(
    name = "fuse_binary",
    deps = [":post_ops"],
)

np_pass(
    name = "fuse_elementwise",
    deps = ["//rewrite:pipeline"],
)

np_pass(
    name = "fuse_sum",
    deps = [":post_ops"],
)

np_pass(
    name = "fuse_grouped_attention",
    deps = [
        "//rewrite:matching",
        "//rewrite:rule",
    ],
)
