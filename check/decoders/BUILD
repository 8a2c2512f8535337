load("//tools/build:cc.bzl", "np_library")

# Tested through the command, in //tools/tests.
package(default_visibility = ["//:above_check"])

np_library(
    name = "player",
    srcs = ["player.cc"],
    hdrs = ["player.h"],
    implementation_deps = [
        "//check/data:inputs",
        "//formats/decoders:calls",
    ],
    deps = [
        "//formats/decoders:decoder",
        "//kernels/libtorch:evaluate",
    ],
)

np_library(
    name = "rules",
    srcs = [
        "blame.cc",
        "blame.h",
        "overlap.cc",
        "overlap.h",
        "rules.cc",
    ],
    hdrs = ["rules.h"],
    implementation_deps = [
        "//graph:codes",
        "//runtime/decoding",
    ],
    deps = [
        ":player",
        "//check:result",
        "//runtime",
    ],
)

np_library(
    name = "sizes",
    srcs = ["sizes.cc"],
    hdrs = ["sizes.h"],
    deps = [
        ":player",
        "//check/search/sizes",
    ],
)

np_library(
    name = "pair",
    srcs = ["pair.cc"],
    hdrs = ["pair.h"],
    implementation_deps = ["//formats/decoders:calls"],
    deps = ["//formats/decoders:decoder"],
)
