load("//tools/build:cc.bzl", "np_library")

np_library(
    name = "gradients",
    srcs = [
        "differentiate.cc",
        "elementwise_rules.cc",
        "layer_rules.cc",
        "movement_rules.cc",
        "tape.cc",
        "tape.h",
        "trainable.cc",
    ],
    hdrs = [
        "differentiate.h",
        "trainable.h",
    ],
    visibility = ["//:above_rewrite"],
    deps = [
        "//graph",
    ],
)
