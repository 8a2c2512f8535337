load("//tools/build:cc.bzl", "np_binary", "np_library", "np_test")

np_library(
    name = "mutator",
    srcs = ["mutator.cc"],
    hdrs = ["mutator.h"],
    implementation_deps = ["@netparity_cc//:protobuf"],
    deps = ["//graph:random"],
)

np_library(
    name = "seeds",
    testonly = True,
    srcs = ["seeds.cc"],
    hdrs = ["seeds.h"],
    data = [
        "//equivalence_tests:cases",
        "//formats/npy:samples",
        "@netparity_onnx//:conformance_tests",
    ],
    implementation_deps = [
        ":memory_file",
        "//check/generator",
        "//formats:file",
        "//formats/caffe2",
        "//formats/npy",
        "//formats/onnx",
        "//graph:text",
        "@netparity_cc//:protobuf",
    ],
)

np_library(
    name = "targets",
    testonly = True,
    srcs = ["targets.cc"],
    hdrs = ["targets.h"],
    implementation_deps = [
        ":memory_file",
        ":seeds",
        "//check",
        "//check:memory_need",
        "//check/search/inputs:assumptions",
        "//formats/caffe2",
        "//formats/npy",
        "//formats/onnx",
        "//graph:limits",
        "//graph:text",
        "//jobs/hunt:journal",
        "//kernels/cpu",
        "//rewrite:passes",
        "//tools/cli:flags",
    ],
)

np_test(
    name = "mutation_test",
    size = "large",
    srcs = ["mutation_test.cc"],
    data = ["//tools:netparity"],
    runs_kernels = True,
    shard_count = 2,
    deps = [
        ":mutator",
        ":seeds",
        ":targets",
        "//formats:file",
        "//graph",
        "//graph/testing:flags",
        "//graph/testing:matchers",
        "//runtime/tuning:stopwatch",
    ],
)

# What --config=asan links into every program.
np_library(
    name = "sanitizer_runtime",
    srcs = ["coverage.cc"],
    linkopts = ["-Wl,--wrap=__sanitizer_cov_trace_pc"],
    visibility = ["//visibility:public"],
    deps = ["@netparity_cc//:sanitizers"],
)

np_library(
    name = "entry_points",
    testonly = True,
    srcs = ["fuzzer.cc"],
    deps = [
        ":mutator",
        ":targets",
        "//formats:file",
    ],
    alwayslink = True,
)

# Only with --config=asan.
np_binary(
    name = "fuzz",
    testonly = True,
    env = {
        "ASAN_OPTIONS": "allocator_may_return_null=1",
        "OMP_NUM_THREADS": "1",
    },
    tags = ["manual"],
    deps = [
        ":entry_points",
        "@netparity_fuzzer//:libfuzzer",
    ],
)

np_library(
    name = "memory_file",
    srcs = ["memory_file.cc"],
    hdrs = ["memory_file.h"],
    implementation_deps = ["//graph:error"],
)
