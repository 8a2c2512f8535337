load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/build:cc.bzl", "np_library", "np_test")
load("//tools/build:proto.bzl", "np_proto_library")

np_proto_library(
    name = "wire",
    src = "@netparity_onnx//:proto",
    stem = "onnx",
)

# Where ONNX's own sources look for the messages.
genrule(
    name = "wire_alias",
    outs = ["alias/onnx/onnx.pb.h"],
    cmd = "echo '#include \"formats/onnx/onnx.pb.h\"' >$@",
)

cc_library(
    name = "syntax_parser",
    srcs = ["@netparity_onnx//:parser_sources"],
    hdrs = ["alias/onnx/onnx.pb.h"],
    copts = [
        "-O1",
        "-w",
    ],
    includes = ["alias"],
    tags = ["generated"],
    deps = [
        ":wire",
        "@netparity_onnx//:parser_headers",
    ],
)

np_library(
    name = "text_forms",
    srcs = ["text_forms.cc"],
    hdrs = ["text_forms.h"],
    implementation_deps = [
        ":syntax_parser",
        "//formats:file",
        "//formats:lookalikes",
        "@netparity_cc//:abseil",
    ],
    visibility = ["//:above_formats"],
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
        "//graph:weight_store",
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
    name = "unary_spellings",
    hdrs = ["operators/unary_spellings.h"],
    deps = ["//graph"],
)

np_library(
    name = "operators",
    srcs = glob(
        [
            "operators/**/*.cc",
            "operators/**/*.h",
        ],
        exclude = [
            "operators/attributes.*",
            "operators/operators.h",
            "operators/parts/spelling.h",
            "operators/unary_spellings.h",
        ],
    ),
    hdrs = [
        "operators/operators.h",
        "operators/parts/spelling.h",
    ],
    implementation_deps = [
        ":unary_spellings",
        ":wire",
        "//graph:limits",
    ],
    deps = [
        ":attributes",
        ":tensors",
        "//formats:node_builder",
        "//graph",
        "@netparity_cc//:abseil",
    ],
)

np_library(
    name = "input_types",
    srcs = ["input_types.cc"],
    hdrs = ["input_types.h"],
    implementation_deps = [":model_file"],
    deps = ["//formats:model"],
)

np_library(
    name = "test_cases",
    testonly = True,
    srcs = ["test_cases.cc"],
    hdrs = ["test_cases.h"],
    implementation_deps = [
        ":input_types",
        ":model_file",
        ":onnx",
        "//formats:file",
    ],
    visibility = ["//equivalence_tests:__pkg__"],
    deps = ["//graph:tensor"],
)

np_library(
    name = "onnx",
    srcs = [
        "import.cc",
        "lowering/importer.cc",
        "lowering/importer.h",
        "lowering/narrow_arithmetic.cc",
        "lowering/narrow_arithmetic.h",
        "lowering/old_opsets.cc",
        "lowering/old_opsets.h",
        "lowering/program.cc",
        "lowering/program.h",
        "lowering/scope.cc",
        "lowering/scope.h",
        "lowering/streams.cc",
        "lowering/streams.h",
        "test_data.cc",
    ],
    hdrs = ["import.h"],
    implementation_deps = [
        ":input_types",
        ":model_file",
        ":operators",
        ":tensors",
        ":wire",
        "//formats:file",
        "//formats:node_builder",
        "//formats/decoders:decoder",
        "//graph:limits",
        "//kernels/plain:recipe",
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
        "nodes.cc",
        "skeleton.cc",
    ],
    hdrs = [
        "model_file.h",
        "nodes.h",
        "skeleton.h",
    ],
    implementation_deps = [
        ":text_forms",
        "//formats:field_count",
        "//formats:file",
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
    visibility = [
        "//check/generator/onnx:__pkg__",
        "//check/reduce:__pkg__",
    ],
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
        "export/export_choices.cc",
        "export/export_choices.h",
        "export/export_node.cc",
        "export/export_spatial.cc",
        "export/export_spatial.h",
        "export/export_types.cc",
        "export/export_types.h",
    ],
    hdrs = ["export/export.h"],
    implementation_deps = [
        ":unary_spellings",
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

np_library(
    name = "more_outputs",
    srcs = ["more_outputs.cc"],
    hdrs = ["more_outputs.h"],
    implementation_deps = [
        ":model_file",
        "//formats:file",
    ],
    visibility = ["//:above_formats"],
)
