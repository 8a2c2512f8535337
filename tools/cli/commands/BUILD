load("//tools/build:cc.bzl", "np_library")

package(default_visibility = ["//tools/cli:__subpackages__"])

np_library(
    name = "commands",
    srcs = glob(["*_command.cc"]),
    hdrs = ["commands.h"],
    deps = [
        "//formats:file",
        "//formats/caffe2",
        "//formats/npy",
        "//formats/onnx",
        "//jobs:cases",
        "//jobs:fuzz",
        "//jobs:inject_bugs",
        "//jobs:judge",
        "//jobs:run",
        "//jobs:save_rewrite",
        "//jobs:witnesses",
        "//jobs/hunt",
        "//jobs/hunt:merge",
        "//tools/cli:exit_status",
        "//tools/cli:flags",
        "//tools/cli:requests",
        "//tools/cli:terminal",
        "//tools/cli/reports:report_files",
    ],
)
