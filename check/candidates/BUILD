load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_check"])

np_library(
    name = "alignment",
    srcs = [
        "alignment.cc",
        "replay.cc",
        "sketches.cc",
        "ties.cc",
    ],
    hdrs = [
        "alignment.h",
        "replay.h",
        "sketches.h",
        "ties.h",
    ],
    visibility = ["//check/copies:__pkg__"],
    deps = [
        "//check:result",
        "//check/numerics:rounding",
        "//graph:codes",
    ],
)

np_library(
    name = "candidates",
    srcs = ["candidates.cc"],
    hdrs = ["candidates.h"],
    implementation_deps = [
        ":alignment",
        "//check/numerics:rounding",
    ],
    deps = [
        "//check",
        "//check/questions:outputs",
    ],
)

np_library(
    name = "structure",
    srcs = ["structure.cc"],
    hdrs = ["structure.h"],
    implementation_deps = ["//graph:text"],
    deps = ["//graph"],
)

np_library(
    name = "faults",
    srcs = [
        "anchors.cc",
        "anchors.h",
        "faults.cc",
        "file_nodes.cc",
        "patch.cc",
    ],
    hdrs = [
        "faults.h",
        "file_nodes.h",
        "patch.h",
    ],
    implementation_deps = [
        ":alignment",
        ":structure",
        "//check/paths:path",
    ],
    deps = [
        "//check:result",
        "//formats:model",
    ],
)

np_library(
    name = "shell_command",
    srcs = ["shell_command.cc"],
    hdrs = ["shell_command.h"],
    deps = [
        "//formats:file",
        "@netparity_cc//:abseil",
    ],
)

np_library(
    name = "external_runtime",
    srcs = ["external_runtime.cc"],
    hdrs = ["external_runtime.h"],
    deps = [
        ":shell_command",
        "//formats/npy",
    ],
)

np_library(
    name = "external_optimizer",
    srcs = ["external_optimizer.cc"],
    hdrs = ["external_optimizer.h"],
    implementation_deps = [
        ":shell_command",
        "//formats/onnx",
    ],
)

np_test(
    name = "candidates_test",
    size = "medium",
    srcs = ["candidates_test.cc"],
    runs_kernels = True,
    deps = [
        ":candidates",
        ":faults",
        "//check/data:live_weights",
        "//check/strength:injection",
        "//graph:text",
        "//models",
        "//rewrite:passes",
    ],
)

np_library(
    name = "shown_codes",
    srcs = [
        "saturation.cc",
        "saturation.h",
        "shown_codes.cc",
    ],
    hdrs = ["shown_codes.h"],
    implementation_deps = [":candidates"],
    deps = ["//check:result"],
)
