load("//tools/build:cc.bzl", "np_library", "np_test")
load("//tools/build:proto.bzl", "np_proto_library")

np_proto_library(
    name = "wire",
    src = "@netparity_onnx//:proto",
    stem = "onnx",
)

np_library(
    name = "tensors",
    srcs = ["tensors.cc"],
    hdrs = ["tensors.h"],
    implementation_deps = [
        ":wire",
        "//formats:file",
        "//formats:lookalikes",
        "//formats:stored_type",
        "//kernels:memory",
    ],
    deps = [
        "//formats:open_file",
        "//graph:tensor",
    ],
)

np_library(
    name = "attributes",
    srcs = ["operators/attributes.cc"],
    hdrs = ["operators/attributes.h"],
    implementation_deps = [
        ":model_file",
        ":wire",
    ],
    deps = ["//graph:tensor"],
)

np_library(
    name = "operators",
    srcs = glob(["operators/*operators.cc"]) + [
        "operators/einsum.cc",
        "operators/einsum.h",
    ],
    hdrs = ["operators/operators.h"],
    implementation_deps = ["//graph:limits"],
    deps = [
        ":attributes",
        ":tensors",
        "//formats:node_builder",
        "//graph",
        "@netparity_cc//:abseil",
    ],
)

np_library(
    name = "onnx",
    srcs = [
        "import.cc",
        "input_types.cc",
        "input_types.h",
        "test_data.cc",
    ],
    hdrs = ["import.h"],
    implementation_deps = [
        ":model_file",
        ":operators",
        ":tensors",
        ":wire",
        "//formats:file",
        "//formats:node_builder",
        "@netparity_cc//:abseil",
    ],
    visibility = ["//:above_formats"],
    deps = ["//formats:model"],
)

np_test(
    name = "import_test",
    srcs = ["import_test.cc"],
    runs_kernels = True,
    deps = [
        ":model_file",
        ":onnx",
        "//formats:file",
        "//graph:limits",
        "//graph/testing:matchers",
        "//kernels/libtorch:for_tests",
    ],
)

np_library(
    name = "model_file",
    srcs = [
        "model_file.cc",
        "skeleton.cc",
    ],
    hdrs = [
        "model_file.h",
        "skeleton.h",
    ],
    implementation_deps = [
        "//formats:field_count",
        "//graph:limits",
    ],
    visibility = [
        "//check/reduce:__pkg__",
        "//netparity:__pkg__",
    ],
    deps = [
        ":tensors",
        ":wire",
        "//formats:model",
        "//graph",
    ],
)

np_library(
    name = "writer",
    srcs = ["export/writer.cc"],
    hdrs = ["export/writer.h"],
    visibility = ["//check/reduce:__pkg__"],
    deps = [
        ":tensors",
        ":wire",
        "//formats:file",
        "//formats:file_names",
    ],
)

np_library(
    name = "export",
    srcs = [
        "export/emitter.cc",
        "export/emitter.h",
        "export/export.cc",
        "export/export_node.cc",
        "export/export_spatial.cc",
        "export/export_spatial.h",
    ],
    hdrs = ["export/export.h"],
    implementation_deps = [
        ":writer",
        "//kernels/plain:recipe",
    ],
    visibility = ["//:above_formats"],
    deps = ["//graph"],
)

np_test(
    name = "export_test",
    srcs = ["export/export_test.cc"],
    runs_kernels = True,
    deps = [
        ":export",
        ":onnx",
        "//graph:text",
        "//graph/testing:matchers",
        "//kernels/libtorch:for_tests",
    ],
)
