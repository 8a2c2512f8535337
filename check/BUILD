load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_check"])

np_library(
    name = "inputs",
    srcs = ["inputs.cc"],
    hdrs = ["inputs.h"],
    deps = [
        "//graph",
        "//graph:random",
    ],
)

np_library(
    name = "live_weights",
    srcs = ["live_weights.cc"],
    hdrs = ["live_weights.h"],
    deps = [
        "//graph:random",
        "//kernels/libtorch:evaluate",
    ],
)

np_library(
    name = "compare",
    srcs = ["compare.cc"],
    hdrs = ["compare.h"],
    deps = ["//graph:tensor"],
)

np_library(
    name = "result",
    srcs = ["result.cc"],
    hdrs = ["result.h"],
    deps = [
        ":compare",
        ":inputs",
    ],
)

np_library(
    name = "rounding",
    srcs = [
        "probe.cc",
        "rounding.cc",
    ],
    hdrs = [
        "probe.h",
        "rounding.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":compare",
        "//graph:random",
        "//kernels/libtorch:evaluate",
    ],
)

np_library(
    name = "sites",
    srcs = ["sites.cc"],
    hdrs = ["sites.h"],
    visibility = ["//visibility:private"],
    deps = ["//graph"],
)

np_library(
    name = "outputs",
    srcs = [
        "evidence.cc",
        "evidence.h",
        "neighbours.cc",
        "neighbours.h",
        "outputs.cc",
    ],
    hdrs = ["outputs.h"],
    deps = [
        ":bf16",
        ":result",
        ":rounding",
    ],
)

np_library(
    name = "check",
    srcs = [
        "check.cc",
        "executor.cc",
        "executor.h",
        "kernels.cc",
        "kernels.h",
        "rewrites.cc",
        "rewrites.h",
    ],
    hdrs = ["check.h"],
    deps = [
        ":outputs",
        ":result",
        ":rounding",
        ":sites",
        "//runtime",
    ],
)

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
        ":check",
        ":outputs",
        ":rounding",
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

np_library(
    name = "minimize",
    srcs = ["minimize.cc"],
    hdrs = ["minimize.h"],
    visibility = ["//visibility:private"],
    deps = [],
)

np_library(
    name = "reduce",
    srcs = ["reduce.cc"],
    hdrs = ["reduce.h"],
    deps = [
        ":candidates",
        ":external_runtime",
        ":minimize",
        "//formats/onnx",
        "//formats/onnx:excerpts",
    ],
)

np_library(
    name = "injection",
    srcs = [
        "bugs.cc",
        "injection.cc",
    ],
    hdrs = [
        "bugs.h",
        "injection.h",
    ],
    deps = ["//runtime"],
)

np_library(
    name = "strength",
    srcs = ["strength.cc"],
    hdrs = ["strength.h"],
    deps = [
        ":check",
        ":injection",
        ":sites",
    ],
)

np_library(
    name = "timing",
    srcs = ["timing.cc"],
    hdrs = ["timing.h"],
    deps = [
        "//runtime",
        "//runtime:stopwatch",
    ],
)

np_test(
    name = "compare_test",
    srcs = ["compare_test.cc"],
    deps = [
        ":compare",
        "//graph/testing:matchers",
    ],
)

np_test(
    name = "check_test",
    srcs = ["check_test.cc"],
    runs_kernels = True,
    deps = [
        ":check",
        ":live_weights",
        "//graph:text",
        "//graph/testing:matchers",
        "//kernels/onednn",
        "//models",
        "//rewrite:passes",
    ],
)

np_test(
    name = "blame_test",
    srcs = ["blame_test.cc"],
    runs_kernels = True,
    deps = [
        ":check",
        ":injection",
        ":live_weights",
        "//graph:text",
        "//kernels/onednn",
        "//models",
        "//rewrite:passes",
    ],
)

np_test(
    name = "candidates_test",
    size = "medium",
    srcs = ["candidates_test.cc"],
    runs_kernels = True,
    deps = [
        ":candidates",
        ":injection",
        ":live_weights",
        "//graph:text",
        "//models",
        "//rewrite:passes",
    ],
)

np_test(
    name = "strength_test",
    size = "medium",
    srcs = ["strength_test.cc"],
    runs_kernels = True,
    deps = [
        ":live_weights",
        ":strength",
        "//graph:text",
        "//kernels/onednn",
        "//models",
        "//rewrite:passes",
    ],
)

np_test(
    name = "reduce_test",
    srcs = ["reduce_test.cc"],
    runs_kernels = True,
    deps = [
        ":minimize",
        ":reduce",
        "//formats/onnx:export",
        "//graph:text",
        "//graph/testing:matchers",
        "//graph/testing:property",
    ],
)

np_library(
    name = "bf16",
    srcs = ["bf16.cc"],
    hdrs = ["bf16.h"],
    deps = [
        ":result",
        "//runtime",
    ],
)

np_library(
    name = "memory_need",
    srcs = ["memory_need.cc"],
    hdrs = ["memory_need.h"],
    implementation_deps = [
        "//graph:limits",
        "//kernels/libtorch:working_memory",
    ],
    deps = ["//graph"],
)
