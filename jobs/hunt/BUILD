load("//tools/build:cc.bzl", "np_library")

# Tested through the command, in //tools/tests.
package(default_visibility = ["//:above_jobs"])

np_library(
    name = "causes",
    srcs = ["causes.cc"],
    hdrs = ["causes.h"],
    implementation_deps = ["@netparity_cc//:abseil"],
    deps = ["//jobs:fuzz"],
)

np_library(
    name = "journal",
    srcs = ["journal.cc"],
    hdrs = ["journal.h"],
    copts = ["-O0"],
    implementation_deps = [
        "//formats:file",
        "@netparity_cc//:json",
    ],
    deps = ["//jobs:fuzz"],
)

np_library(
    name = "hunt",
    srcs = ["hunt.cc"],
    hdrs = ["hunt.h"],
    implementation_deps = [
        ":causes",
        "//check/generator/onnx",
        "//jobs:cases",
        "//jobs:trial",
    ],
    deps = [":journal"],
)

np_library(
    name = "merge",
    srcs = ["merge.cc"],
    hdrs = ["merge.h"],
    implementation_deps = [
        ":causes",
        ":hunt",
        "//formats:file",
        "@netparity_cc//:libzip",
    ],
    deps = [":journal"],
)
