load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//formats:__subpackages__"])

np_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = ["file.h"],
    implementation_deps = ["//graph:limits"],
    visibility = ["//:above_formats"],
    deps = [
        ":cleanup",
        "//graph:error",
    ],
)

np_library(
    name = "cleanup",
    srcs = ["cleanup.cc"],
    hdrs = ["cleanup.h"],
    visibility = ["//:above_formats"],
)

np_library(
    name = "file_names",
    srcs = ["file_names.cc"],
    hdrs = ["file_names.h"],
    implementation_deps = ["@netparity_cc//:abseil"],
    visibility = ["//:above_formats"],
    deps = ["//graph:tensor"],
)

np_library(
    name = "stored_type",
    srcs = ["stored_type.cc"],
    hdrs = ["stored_type.h"],
    deps = ["//graph:tensor"],
)

np_library(
    name = "model",
    srcs = [
        "interface.cc",
        "model.cc",
    ],
    hdrs = [
        "interface.h",
        "model.h",
        "trace.h",
    ],
    implementation_deps = [":file_names"],
    visibility = ["//:above_formats"],
    deps = [
        "//graph",
        "//graph:weight_store",
    ],
)

np_library(
    name = "node_builder",
    srcs = [
        "formulas.cc",
        "node_builder.cc",
    ],
    hdrs = [
        "formulas.h",
        "node_builder.h",
    ],
    implementation_deps = [
        "//graph:limits",
        "//graph:text",
    ],
    deps = [
        ":model",
        "//graph",
        "//kernels/plain:recipe",
    ],
)

np_test(
    name = "file_test",
    srcs = ["file_test.cc"],
    deps = [
        ":file",
        "//graph/testing:matchers",
    ],
)

np_test(
    name = "model_test",
    srcs = ["model_test.cc"],
    deps = [
        ":model",
        "//graph/testing:matchers",
    ],
)

np_library(
    name = "lookalikes",
    srcs = ["lookalikes.cc"],
    hdrs = ["lookalikes.h"],
    implementation_deps = [
        ":file",
        "@netparity_cc//:abseil",
    ],
    visibility = ["//:above_formats"],
)

np_library(
    name = "field_count",
    srcs = ["field_count.cc"],
    hdrs = ["field_count.h"],
    deps = ["@netparity_cc//:protobuf"],
)

np_library(
    name = "open_file",
    srcs = ["open_file.cc"],
    hdrs = ["open_file.h"],
    implementation_deps = ["//graph:error"],
)
