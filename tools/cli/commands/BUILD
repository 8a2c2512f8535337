load("//tools/build:cc.bzl", "np_library")

package(default_visibility = ["//tools/cli:__subpackages__"])

np_library(
    name = "commands",
    srcs = glob(["*_command.cc"]),
    hdrs = ["commands.h"],
    deps = [
        "//check/generator",
        "//formats:file",
        "//formats/caffe2",
        "//formats/npy",
        "//formats/onnx",
        "//rewrite/netdef",
        "//tools/cli:exit_status",
        "//tools/cli:flags",
        "//tools/cli:job",
        "//tools/cli:terminal",
        "//tools/cli/reports:report_files",
    ],
)
