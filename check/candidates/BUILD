load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_check"])

np_library(
    name = "candidates",
    srcs = [
        "alignment.cc",
        "alignment.h",
        "candidates.cc",
        "replay.cc",
        "replay.h",
        "sketches.cc",
        "sketches.h",
    ],
    hdrs = ["candidates.h"],
    deps = [
        "//check",
        "//check/numerics:rounding",
        "//check/questions:outputs",
    ],
)

np_library(
    name = "external_runtime",
    srcs = ["external_runtime.cc"],
    hdrs = ["external_runtime.h"],
    deps = [
        "//formats:file",
        "//formats/npy",
        "@netparity_cc//:abseil",
    ],
)

np_test(
    name = "candidates_test",
    size = "medium",
    srcs = ["candidates_test.cc"],
    runs_kernels = True,
    deps = [
        ":candidates",
        "//check/data:live_weights",
        "//check/strength:injection",
        "//graph:text",
        "//models",
        "//rewrite:passes",
    ],
)
