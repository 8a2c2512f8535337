load("//tools/build:cc.bzl", "TEST_COPTS", "np_library")
load(":backend_test.bzl", "BACKENDS", "backend_test", "worker_suites")

# Every suite for one backend: //equivalence_tests:onednn.
[
    test_suite(
        name = backend,
        tags = [backend],
    )
    for backend in BACKENDS
]

np_library(
    name = "harness",
    testonly = True,
    srcs = ["harness.cc"],
    hdrs = ["harness.h"],
    copts = TEST_COPTS,
    deps = [
        "//check/numerics:compare",
        "//graph/testing:flags",
        "//graph/testing:graph_picker",
        "//graph/testing:property",
        "//kernels/libtorch",
        "//kernels/libtorch:evaluate",
        "//rewrite:passes",
        "//runtime",
        "@netparity_cc//:gtest",
    ],
)

backend_test(
    name = "model_test",
    size = "large",
    srcs = ["model_test.cc"],
    shard_count = 3,
    tags = ["cpu:2"],
    deps = [
        "//check/data:inputs",
        "//check/data:live_weights",
        "//models",
        "//runtime:workspace",
    ],
)

backend_test(
    name = "operator_test",
    size = "medium",
    srcs = glob(["operators/*"]),
    deps = [
        "//check",
        "//check/data:inputs",
        "//formats:file",
        "//formats/onnx",
        "//formats/onnx:export",
        "//graph/testing:matchers",
        "//kernels/plain",
    ],
)

backend_test(
    name = "hard_data_test",
    size = "medium",
    srcs = ["hard_data_test.cc"],
    deps = [
        "//check",
        "//graph:text",
    ],
)

backend_test(
    name = "fusion_test",
    size = "medium",
    srcs = ["fusion_test.cc"],
    deps = ["//check/data:inputs"],
)

backend_test(
    name = "golden_test",
    srcs = ["golden_test.cc"],
    data = glob(["testdata/**"]),
    deps = [
        "//check",
        "//formats/npy",
        "//models:load",
        "//runtime:workspace",
    ],
)

backend_test(
    name = "conformance_test",
    size = "medium",
    srcs = ["conformance_test.cc"],
    data = ["@netparity_onnx//:conformance_tests"],
    deps = [
        "//check/data:inputs",
        "//check/data:live_weights",
        "//formats/onnx",
        "//formats/onnx:test_cases",
        "//runtime/session:plan_cache",
    ],
)

backend_test(
    name = "generated_test",
    size = "medium",
    srcs = ["generated_test.cc"],
    backends = BACKENDS.keys(),
    shard_count = 2,
    deps = [
        "//check",
        "//check/generator",
    ],
)

backend_test(
    name = "transform_test",
    size = "medium",
    srcs = ["transform_test.cc"],
    backends = ["onednn"],
    data = glob(["testdata/**"]) + ["//models:caffe2_nets"],
    deps = [
        "//formats/onnx:export",
        "//graph/testing:matchers",
        "//kernels/nnpack",
        "//models:load",
        "//rewrite/netdef",
        "//runtime:workspace",
    ],
)

backend_test(
    name = "nnpack_test",
    size = "medium",
    srcs = ["nnpack_test.cc"],
    backends = ["nnpack"],
    deps = [
        "//check",
        "//check/data:live_weights",
        "//models",
    ],
)

backend_test(
    name = "gradient_test",
    size = "medium",
    srcs = ["gradient_test.cc"],
    deps = [
        "//check/data:inputs",
        "//check/data:live_weights",
        "//graph/testing:matchers",
        "//kernels/libtorch:aten",
        "//kernels/libtorch:autograd",
        "//models",
        "//runtime:training",
    ],
)

np_library(
    name = "layers",
    testonly = True,
    srcs = ["layers.cc"],
    hdrs = ["layers.h"],
    copts = TEST_COPTS,
    deps = [
        ":harness",
        "//check/data:inputs",
        "//graph/testing:graph_picker",
        "//graph/testing:property",
        "//kernels/libtorch:evaluate",
    ],
)

backend_test(
    name = "kernel_test",
    size = "medium",
    srcs = [
        "join_test.cc",
        "kernel_test.cc",
    ],
    backends = [
        "onednn",
        "onednn_avx2",
    ],
    deps = [
        ":layers",
        "//check",
        "//check/questions",
        "//graph:text",
    ],
)

backend_test(
    name = "bf16_test",
    size = "medium",
    srcs = ["bf16_test.cc"],
    backends = [
        "onednn",
        "onednn_avx2",
    ],
    tags = ["bf16"],
    deps = [
        ":layers",
        "//check",
        "//check/data:live_weights",
        "//check/strength:injection",
        "//graph:text",
        "//graph/testing:matchers",
        "//models",
    ],
)

filegroup(
    name = "cases",
    testonly = True,
    srcs = glob(["testdata/**"]),
    visibility = ["//tools:__subpackages__"],
)

worker_suites()
