load("//tools/build:cc.bzl", "np_library", "np_test")
load("//tools/build:proto.bzl", "np_proto_library")

np_proto_library(
    name = "wire",
    src = "wire.proto",
    stem = "wire",
    visibility = ["//rewrite/netdef:__pkg__"],
)

np_library(
    name = "random_fills",
    srcs = ["random_fills.cc"],
    hdrs = ["random_fills.h"],
    copts = [
        "-O3",
        "-fno-math-errno",
    ],
    visibility = ["//:above_formats"],
    deps = ["//graph:tensor"],
)

np_library(
    name = "arguments",
    srcs = ["arguments.cc"],
    hdrs = ["arguments.h"],
    implementation_deps = [":wire"],
    visibility = ["//rewrite/netdef:__pkg__"],
    deps = ["//graph:tensor"],
)

np_library(
    name = "operators",
    srcs = [
        "fill_operators.cc",
        "layer_operators.cc",
        "spatial_operators.cc",
        "tensor_operators.cc",
    ],
    hdrs = ["operators.h"],
    deps = [
        ":arguments",
        ":random_fills",
        "//formats:node_builder",
        "//graph",
    ],
)

np_library(
    name = "caffe2",
    srcs = [
        "import.cc",
        "net.cc",
        "placer.cc",
        "placer.h",
    ],
    hdrs = [
        "import.h",
        "net.h",
    ],
    implementation_deps = [
        ":devices",
        ":operators",
        "//formats:field_count",
        "//formats:file",
        "//formats:lookalikes",
        "//formats:node_builder",
        "//graph:edit_distance",
        "//graph:limits",
        "//kernels:backend",
        "@netparity_cc//:abseil",
    ],
    visibility = ["//:above_formats"],
    deps = ["//formats:model"],
)

np_test(
    name = "import_test",
    srcs = ["import_test.cc"],
    deps = [
        ":caffe2",
        "//graph/testing:matchers",
        "//kernels/libtorch:for_tests",
    ],
)

np_library(
    name = "devices",
    hdrs = ["devices.h"],
    visibility = ["//rewrite/netdef:__pkg__"],
    deps = [
        ":wire",
        "//graph:error",
    ],
)

np_library(
    name = "emitter",
    srcs = ["emitter.cc"],
    hdrs = ["emitter.h"],
    visibility = ["//rewrite/netdef:__pkg__"],
    deps = [
        ":caffe2",
        ":wire",
        "//kernels/plain:recipe",
    ],
)

np_library(
    name = "export",
    srcs = ["export.cc"],
    hdrs = ["export.h"],
    implementation_deps = [
        ":devices",
        ":emitter",
    ],
    visibility = ["//:above_formats"],
    deps = [":caffe2"],
)
