load("//rewrite:pass.bzl", "np_pass")
load("//tools/build:cc.bzl", "np_library")

package(default_visibility = ["//:above_rewrite"])

np_library(
    name = "gates",
    srcs = ["gates.cc"],
    hdrs = ["gates.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//rewrite:matching",
        "//rewrite:rule",
    ],
)

np_pass(
    name = "recognize_attention",
    deps = [
        "//rewrite:matching",
        "//rewrite:rule",
    ],
)

np_pass(
    name = "recognize_gelu",
    deps = [":gates"],
)

np_pass(
    name = "recognize_hard_swish",
    deps = [":gates"],
)

np_pass(
    name = "recognize_layer_norm",
    deps = [
        ":norms",
        "//rewrite:rule",
    ],
)

np_pass(
    name = "recognize_silu",
    deps = [":gates"],
)

np_library(
    name = "norms",
    srcs = ["norms.cc"],
    hdrs = ["norms.h"],
    visibility = ["//visibility:private"],
    deps = ["//rewrite:matching"],
)

np_pass(
    name = "recognize_rms_norm",
    deps = [
        ":norms",
        "//rewrite:rule",
    ],
)

np_pass(
    name = "recognize_rotation",
    deps = [
        "//rewrite:matching",
        "//rewrite:rule",
    ],
)
