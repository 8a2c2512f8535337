load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_graph"])

np_library(
    name = "error",
    srcs = ["error.cc"],
    hdrs = ["error.h"],
    deps = ["@netparity_cc//:fmt"],
)

np_library(
    name = "random",
    hdrs = ["random.h"],
)

np_library(
    name = "tensor",
    srcs = [
        "tensor.cc",
        "tensor_type.cc",
    ],
    hdrs = [
        "tensor.h",
        "tensor_type.h",
    ],
    copts = ["-O3"],  # Vectorises the loops over elements.
    implementation_deps = [
        ":aligned",
        ":limits",
    ],
    deps = [":error"],
)

np_library(
    name = "aligned",
    srcs = ["aligned.cc"],
    hdrs = ["aligned.h"],
)

np_library(
    name = "op",
    srcs = ["op.cc"] + glob(["ops/*.cc"]),
    hdrs = ["op.h"] + glob(["ops/*.h"]),
    implementation_deps = [":limits"],
    deps = [
        ":error",
        ":random",
        ":tensor",
    ],
)

np_library(
    name = "graph",
    srcs = [
        "builder.cc",
        "cost.cc",
        "extract.cc",
        "gradient_formulas.cc",
        "graph.cc",
        "placement.cc",
        "spell_out.cc",
        "verifier.cc",
    ],
    hdrs = [
        "builder.h",
        "cost.h",
        "extract.h",
        "gradient_formulas.h",
        "gradient_name.h",
        "graph.h",
        "late_values.h",
        "placement.h",
        "spell_out.h",
        "unique_names.h",
        "verifier.h",
    ],
    implementation_deps = ["@netparity_cc//:abseil"],
    deps = [
        ":error",
        ":op",
    ],
)

np_library(
    name = "text",
    srcs = [
        "text/parser.cc",
        "text/printer.cc",
        "text/scanner.cc",
        "text/scanner.h",
    ],
    hdrs = ["text/text.h"],
    implementation_deps = [":limits"],
    deps = [
        ":graph",
        "@netparity_cc//:abseil",
    ],
)

np_test(
    name = "graph_test",
    srcs = ["graph_test.cc"],
    deps = [
        ":graph",
        ":text",
        "//graph/testing:matchers",
    ],
)

np_test(
    name = "text_test",
    srcs = ["text/text_test.cc"],
    deps = [
        ":random",
        ":text",
        "//graph/testing:matchers",
        "//graph/testing:property",
    ],
)

np_library(
    name = "limits",
    srcs = ["limits.cc"],
    hdrs = ["limits.h"],
    implementation_deps = [":error"],
)

np_library(
    name = "edit_distance",
    hdrs = ["edit_distance.h"],
)
