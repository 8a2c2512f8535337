load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_runtime"])

np_library(
    name = "memory_plan",
    srcs = ["memory_plan.cc"],
    hdrs = ["memory_plan.h"],
    visibility = ["//visibility:private"],
    deps = ["//kernels:backend"],
)

np_library(
    name = "runtime",
    srcs = [
        "context.cc",
        "memory_needs.cc",
        "memory_needs.h",
        "plan.cc",
        "run_alone.cc",
        "schedule.cc",
    ],
    hdrs = [
        "context.h",
        "plan.h",
        "run_alone.h",
        "schedule.h",
    ],
    implementation_deps = [
        ":copy_input",
        ":threads",
        "@netparity_cc//:abseil",
    ],
    deps = [
        ":memory_plan",
        "//kernels:backend",
        "//kernels/plain:recipe",
        "//rewrite:pipeline",
    ],
)

np_library(
    name = "workspace",
    srcs = ["workspace.cc"],
    hdrs = ["workspace.h"],
    deps = [
        ":runtime",
        "//formats/caffe2",
    ],
)

np_test(
    name = "memory_plan_test",
    srcs = ["memory_plan_test.cc"],
    deps = [
        ":memory_plan",
        "//graph/testing:property",
    ],
)

np_test(
    name = "plan_test",
    srcs = ["plan_test.cc"],
    runs_kernels = True,
    deps = [
        ":runtime",
        "//formats/caffe2:random_fills",
        "//graph:text",
        "//graph/testing:matchers",
        "//kernels/cpu",
        "//kernels/libtorch:for_tests",
        "//models",
        "//rewrite:passes",
    ],
)

np_test(
    name = "workspace_test",
    srcs = ["workspace_test.cc"],
    runs_kernels = True,
    deps = [
        ":workspace",
        "//graph:text",
        "//graph/testing:matchers",
        "//kernels/cpu",
        "//kernels/libtorch:for_tests",
        "//rewrite:passes",
    ],
)

np_library(
    name = "training",
    srcs = ["training.cc"],
    hdrs = ["training.h"],
    deps = [
        ":runtime",
        "//rewrite/gradients",
    ],
)

np_library(
    name = "threads",
    srcs = ["threads.cc"],
    hdrs = ["threads.h"],
    copts = ["-fopenmp"],
    implementation_deps = [
        ":quota",
        "@netparity_cc//:openmp",
    ],
)

np_test(
    name = "threads_test",
    srcs = ["threads_test.cc"],
    runs_kernels = True,
    deps = [
        ":runtime",
        "//formats/caffe2:random_fills",
        "//graph:text",
        "//graph/testing:matchers",
        "//kernels/cpu",
        "//kernels/libtorch:for_tests",
        "//rewrite:passes",
        "@netparity_cc//:openmp",
    ],
)

np_library(
    name = "copy_input",
    srcs = ["copy_input.cc"],
    hdrs = ["copy_input.h"],
    copts = ["-fopenmp"],
    visibility = ["//visibility:private"],
    deps = [
        "//graph:tensor",
        "@netparity_cc//:openmp",
    ],
)

np_test(
    name = "copy_input_test",
    srcs = ["copy_input_test.cc"],
    deps = [":copy_input"],
)

np_library(
    name = "quota",
    srcs = ["quota.cc"],
    hdrs = ["quota.h"],
    implementation_deps = ["@netparity_cc//:abseil"],
    visibility = ["//visibility:private"],
)

np_test(
    name = "quota_test",
    srcs = ["quota_test.cc"],
    deps = [
        ":quota",
        "//formats:file",
    ],
)
