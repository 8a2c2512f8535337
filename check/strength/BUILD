load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_check"])

np_library(
    name = "strength",
    srcs = ["strength.cc"],
    hdrs = ["strength.h"],
    deps = [
        ":injection",
        "//check",
        "//check/questions:sites",
    ],
)

np_library(
    name = "conditional_bugs",
    srcs = ["conditional_bugs.cc"],
    hdrs = ["conditional_bugs.h"],
    implementation_deps = ["//check/search/inputs:bounds"],
    deps = [
        ":injection",
        "//check:result",
        "//check/search/inputs:domains",
    ],
)

np_library(
    name = "injection",
    srcs = [
        "bugs.cc",
        "fused_decoder_bugs.cc",
        "injection.cc",
    ],
    hdrs = [
        "bugs.h",
        "fused_decoder_bugs.h",
        "injection.h",
    ],
    deps = [
        "//kernels/libtorch",
        "//runtime",
    ],
)

np_test(
    name = "strength_test",
    size = "medium",
    srcs = ["strength_test.cc"],
    runs_kernels = True,
    deps = [
        ":strength",
        "//check/data:live_weights",
        "//graph:text",
        "//kernels/cpu",
        "//models",
        "//rewrite:passes",
    ],
)

np_library(
    name = "copy_bugs",
    srcs = ["copy_bugs.cc"],
    hdrs = ["copy_bugs.h"],
    deps = [
        ":injection",
        "//check/copies:copy",
    ],
)

np_library(
    name = "decoder_bugs",
    srcs = ["decoder_bugs.cc"],
    hdrs = ["decoder_bugs.h"],
    implementation_deps = [":injection"],
    deps = ["//formats/decoders:decoder"],
)
