load("//tools/build:cc.bzl", "np_embedded_text", "np_library")

# Tested through the command, in //tools/tests.
package(default_visibility = ["//:above_jobs"])

np_library(
    name = "request",
    srcs = ["request.cc"],
    hdrs = ["request.h"],
    implementation_deps = ["//check/exports:original"],
    deps = [
        "//check:result",
        "//check/candidates:external_optimizer",
        "//check/candidates:external_runtime",
        "//check/search/inputs:assumptions",
        "//models:load",
        "//runtime",
    ],
)

np_library(
    name = "sources",
    srcs = ["sources.cc"],
    hdrs = ["sources.h"],
    implementation_deps = [
        "//check/decoders:sizes",
        "//check/search/inputs:early",
    ],
    deps = [
        ":request",
        "//check/copies:copy",
        "//check/decoders:pair",
        "//check/decoders:player",
        "//check/exports:examples",
        "//check/exports:original",
        "//check/search/sizes",
    ],
)

np_library(
    name = "job",
    srcs = [
        "job.cc",
        "paths.cc",
        "paths.h",
    ],
    hdrs = ["job.h"],
    implementation_deps = [
        "//check/candidates",
        "//check/candidates:faults",
        "//check/data:live_weights",
        "//check/paths:follow",
        "//check/search:declarations",
        "//check/search/inputs:early",
        "//runtime/tuning",
    ],
    deps = [
        ":sources",
        "//check:memory_need",
        "//check/paths:path",
    ],
)

np_library(
    name = "destinations",
    srcs = ["destinations.cc"],
    hdrs = ["destinations.h"],
    deps = [":sources"],
)

np_library(
    name = "witnesses",
    srcs = ["witnesses.cc"],
    hdrs = ["witnesses.h"],
    deps = [":destinations"],
)

np_library(
    name = "onnx_copy",
    srcs = ["onnx_copy.cc"],
    hdrs = ["onnx_copy.h"],
    implementation_deps = [
        "//check/candidates",
        "//formats/onnx",
        "//formats/onnx:export",
        "//formats/onnx:text_forms",
    ],
    deps = [
        ":job",
        "//formats:file",
    ],
)

np_library(
    name = "judge",
    srcs = [
        "command_contest.cc",
        "command_contest.h",
        "folds.cc",
        "folds.h",
        "judge.cc",
        "losses.cc",
        "losses.h",
    ],
    hdrs = ["judge.h"],
    implementation_deps = [
        ":decoders",
        ":onnx_copy",
        ":optimizer",
        "//check/candidates",
        "//check/candidates:shown_codes",
        "//check/copies:loss_meter",
        "//check/decoders:sizes",
        "//check/paths:choices",
        "//check/reduce",
        "//check/search",
        "//check/search:budget",
        "//check/search:declarations",
        "//check/search/inputs:ordinary",
        "//formats/onnx:more_outputs",
    ],
    deps = [
        ":job",
        "//check:timing",
        "//check/exports:export_contest",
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
        ":trial",
        "//check/candidates",
        "//check/search",
        "//formats/onnx:export",
    ],
    textual_hdrs = [":show"],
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
        "@netparity_cc//:abseil",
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
    implementation_deps = [
        ":decoders",
        "//check/strength:conditional_bugs",
        "//check/strength:copy_bugs",
        "//check/strength:decoder_bugs",
    ],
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
        "//runtime/session:plan_cache",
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
        "//check/paths:follow",
        "//check/search",
        "//formats/onnx:export",
        "//rewrite/netdef",
    ],
    deps = [":judge"],
)

np_library(
    name = "decoders",
    srcs = ["decoders.cc"],
    hdrs = ["decoders.h"],
    implementation_deps = [
        "//check/search/inputs:draws",
        "//formats/decoders:calls",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":job",
        "//check/decoders:rules",
        "//check/search",
    ],
)

np_embedded_text(
    name = "show",
    src = "show.py",
)

np_library(
    name = "optimizer",
    srcs = ["optimizer.cc"],
    hdrs = ["optimizer.h"],
    implementation_deps = [
        ":onnx_copy",
        "//formats/onnx:text_forms",
    ],
    deps = [":request"],
)

np_library(
    name = "trial",
    srcs = ["trial.cc"],
    hdrs = ["trial.h"],
    implementation_deps = [
        ":judge",
        ":onnx_copy",
        ":optimizer",
        "//check/reduce:minimize",
    ],
    deps = [
        ":request",
        "//check/reduce",
    ],
)
