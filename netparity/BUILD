load("//tools/build:cc.bzl", "np_library", "np_test")

# The public C++ targets. The rules in defs.bzl are public too.
package(default_visibility = ["//visibility:public"])

# With every pass, and the reference as its only backend.
np_library(
    name = "netparity",
    srcs = ["netparity.cc"],
    hdrs = ["netparity.h"],
    implementation_deps = [
        "//check/data:live_weights",
        "//check/search",
        "//graph:limits",
        "//jobs:judge",
        "//kernels/libtorch:evaluate",
        "//models:load",
        "//rewrite:passes",
        "//runtime/session:context_pool",
    ],
    deps = [
        "//check:result",
        "//graph",
        "//graph:text",
    ],
)

# Runs models, with every pass and the fast backend, and without LibTorch.
np_library(
    name = "session",
    srcs = ["session.cc"],
    hdrs = ["session.h"],
    implementation_deps = [":engine"],
    deps = [
        "//graph:error",
        "//graph:tensor",
    ],
)

np_library(
    name = "engine",
    srcs = [
        "engine.cc",
        "session.h",
    ],
    hdrs = ["engine.h"],
    implementation_deps = [
        "//kernels/cpu",
        "//models:load",
        "//rewrite:passes",
        "//runtime:threads",
        "//runtime/session:turns",
        "//runtime/tuning",
    ],
    visibility = ["//python:__subpackages__"],
    deps = [
        "//runtime/decoding",
        "//runtime/session:context_pool",
        "//runtime/session:plan_cache",
    ],
)

np_library(
    name = "onednn",
    deps = ["//kernels/cpu"],
)

np_library(
    name = "nnpack",
    deps = ["//kernels/nnpack"],
)

np_library(
    name = "plugin",
    hdrs = ["plugin.h"],
    deps = [
        "//graph",
        "//kernels:backend",
        "//rewrite:rule",
    ],
)

np_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    deps = [
        ":netparity",
        "@netparity_cc//:gtest",
    ],
)

# These serve the rules in defs.bzl.

np_library(
    name = "internal_command",
    deps = [
        "//rewrite:passes",
        "//tools/cli:main",
    ],
)

np_library(
    name = "internal_test_main",
    testonly = True,
    deps = ["//graph/testing:main"],
)

exports_files(["run_test.sh"])

np_test(
    name = "netparity_test",
    srcs = ["netparity_test.cc"],
    runs_kernels = True,
    visibility = ["//visibility:private"],
    deps = [
        ":onednn",
        ":plugin",
        ":testing",
        "//check/data:inputs",
        "//graph/testing:matchers",
    ],
)

np_test(
    name = "release_test",
    srcs = ["release_test.cc"],
    runs_kernels = True,
    visibility = ["//visibility:private"],
    deps = [
        ":onednn",
        ":plugin",
        ":testing",
    ],
)

np_test(
    name = "session_test",
    srcs = ["session_test.cc"],
    runs_kernels = True,
    visibility = ["//visibility:private"],
    deps = [
        ":session",
        "//formats:file",
        "//formats/onnx:model_file",
        "//graph/testing:matchers",
    ],
)
