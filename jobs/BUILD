load("//tools/build:cc.bzl", "np_library")

# Tested through the command, in //tools/tests.
package(default_visibility = ["//:above_jobs"])

np_library(
    name = "request",
    srcs = ["request.cc"],
    hdrs = ["request.h"],
    deps = [
        "//check:result",
        "//check/candidates:external_runtime",
        "//models:load",
        "//runtime",
    ],
)

np_library(
    name = "job",
    srcs = ["job.cc"],
    hdrs = ["job.h"],
    implementation_deps = [
        "//check/candidates",
        "//check/data:live_weights",
        "//runtime/tuning",
    ],
    deps = [
        ":request",
        "//check:memory_need",
    ],
)

np_library(
    name = "destinations",
    srcs = ["destinations.cc"],
    hdrs = ["destinations.h"],
    deps = [":request"],
)

np_library(
    name = "onnx_copy",
    srcs = ["onnx_copy.cc"],
    hdrs = ["onnx_copy.h"],
    implementation_deps = [
        "//check/candidates",
        "//formats/onnx",
        "//formats/onnx:export",
    ],
    deps = [
        ":job",
        "//formats:file",
    ],
)

np_library(
    name = "judge",
    srcs = ["judge.cc"],
    hdrs = ["judge.h"],
    implementation_deps = [
        ":onnx_copy",
        "//check",
        "//check/candidates",
        "//check/reduce",
    ],
    deps = [
        ":job",
        "//check:timing",
    ],
)

np_library(
    name = "cases",
    srcs = ["cases.cc"],
    hdrs = ["cases.h"],
    implementation_deps = [
        ":destinations",
        ":judge",
        ":onnx_copy",
        "//check/candidates",
        "//formats/onnx:export",
    ],
    deps = [
        ":job",
        "//check/reduce",
    ],
)

np_library(
    name = "fuzz",
    srcs = ["fuzz.cc"],
    hdrs = ["fuzz.h"],
    implementation_deps = [
        ":cases",
        ":judge",
        "//check/generator",
        "//formats/npy",
    ],
    deps = [
        ":request",
        "//check/reduce",
    ],
)

np_library(
    name = "inject_bugs",
    srcs = ["inject_bugs.cc"],
    hdrs = ["inject_bugs.h"],
    deps = [
        ":judge",
        "//check/strength",
    ],
)

np_library(
    name = "run",
    srcs = ["run.cc"],
    hdrs = ["run.h"],
    implementation_deps = [
        ":destinations",
        "//formats/npy",
    ],
    deps = [":job"],
)

np_library(
    name = "save_rewrite",
    srcs = ["save_rewrite.cc"],
    hdrs = ["save_rewrite.h"],
    implementation_deps = [
        ":destinations",
        "//check",
        "//check/candidates",
        "//formats/onnx:export",
        "//rewrite/netdef",
    ],
    deps = [":judge"],
)
