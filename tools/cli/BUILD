load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//tools/cli:__subpackages__"])

np_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//check:result",
        "//check/data:inputs",
        "//formats:model",
        "@netparity_cc//:abseil",
    ],
)

np_library(
    name = "terminal",
    srcs = ["terminal.cc"],
    hdrs = ["terminal.h"],
    deps = [
        "//graph:error",
        "@netparity_cc//:fmt",
    ],
)

np_library(
    name = "progress",
    srcs = ["progress.cc"],
    hdrs = ["progress.h"],
    implementation_deps = ["@netparity_cc//:indicators"],
    deps = ["//check:result"],
)

np_library(
    name = "requests",
    srcs = ["requests.cc"],
    hdrs = ["requests.h"],
    implementation_deps = [
        ":progress",
        "//check/exports:original",
        "//graph:limits",
        "//kernels/libtorch:evaluate",
        "//models",
    ],
    deps = [
        ":flags",
        "//jobs:request",
    ],
)

np_library(
    name = "exit_status",
    hdrs = ["exit_status.h"],
)

np_library(
    name = "endings",
    srcs = ["endings.cc"],
    hdrs = ["endings.h"],
    implementation_deps = [
        ":exit_status",
        "//formats:cleanup",
    ],
)

# The command line with no pass and no fast backend; a binary links those that it wants.
np_library(
    name = "main",
    srcs = ["main.cc"],
    copts = ["-O0"],  # CLI11 is slow to compile, and parses only once.
    visibility = [
        "//netparity:__pkg__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":endings",
        "//kernels/libtorch:allocator",
        "//tools/cli/commands",
        "@netparity_cc//:cli11",
    ],
    alwayslink = True,
)

np_test(
    name = "flags_test",
    srcs = ["flags_test.cc"],
    deps = [
        ":flags",
        "//graph/testing:matchers",
    ],
)
