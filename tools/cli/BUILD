load("//tools/build:cc.bzl", "np_library", "np_test")

np_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    visibility = ["//tools/fuzz:__pkg__"],
    deps = [
        "//check:inputs",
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
    name = "job",
    srcs = ["job.cc"],
    hdrs = ["job.h"],
    implementation_deps = [
        "//check:candidates",
        "//check:memory_need",
        "//graph:limits",
    ],
    deps = [
        ":flags",
        "//check",
        "//check:live_weights",
        "//check:timing",
        "//models",
        "//models:load",
        "//runtime",
        "//runtime:tuning",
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
    name = "environment",
    srcs = ["environment.cc"],
    hdrs = ["environment.h"],
    deps = ["//kernels:backend"],
)

np_library(
    name = "judge",
    srcs = [
        "cases.cc",
        "judge.cc",
    ],
    hdrs = [
        "cases.h",
        "judge.h",
    ],
    deps = [
        ":job",
        ":progress",
        "//check:candidates",
        "//check:reduce",
        "//formats/onnx:export",
    ],
)

np_library(
    name = "findings",
    srcs = [
        "findings.cc",
        "summary.cc",
    ],
    hdrs = [
        "findings.h",
        "summary.h",
    ],
    deps = [
        ":environment",
        ":judge",
        ":terminal",
    ],
)

np_library(
    name = "reports",
    srcs = [
        "dot_report.cc",
        "error_chart.cc",
        "error_chart.h",
        "escaping.cc",
        "escaping.h",
        "html_report.cc",
        "json_report.cc",
        "junit_report.cc",
    ],
    hdrs = ["reports.h"],
    copts = ["-O1"],
    implementation_deps = ["@netparity_cc//:json"],
    deps = [
        ":findings",
        "//check:strength",
    ],
)

np_library(
    name = "destinations",
    srcs = ["destinations.cc"],
    hdrs = ["destinations.h"],
    implementation_deps = ["//models:load"],
    deps = [":flags"],
)

np_library(
    name = "report_files",
    srcs = ["report_files.cc"],
    hdrs = ["report_files.h"],
    deps = [
        ":destinations",
        ":reports",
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

np_library(
    name = "commands",
    srcs = glob(["*_command.cc"]),
    hdrs = ["commands.h"],
    deps = [
        ":exit_status",
        ":flags",
        ":job",
        ":report_files",
        ":terminal",
        "//check/generator",
        "//formats:file",
        "//formats/caffe2",
        "//formats/npy",
        "//formats/onnx",
        "//rewrite/netdef",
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
        ":commands",
        ":endings",
        "//kernels/libtorch:allocator",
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
