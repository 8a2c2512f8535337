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
    hdrs = ["support/random.h"],
)

np_library(
    name = "tensor",
    srcs = [
        "narrow_types.cc",
        "tensor.cc",
        "tensor_type.cc",
    ],
    hdrs = [
        "narrow_types.h",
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
    srcs = ["support/aligned.cc"],
    hdrs = ["support/aligned.h"],
)

np_library(
    name = "graph",
    srcs = [
        "analysis/cost.cc",
        "analysis/extract.cc",
        "analysis/verifier.cc",
        "builder.cc",
        "gradient_formulas.cc",
        "graph.cc",
        "op.cc",
        "placement.cc",
        "spell_out.cc",
        "support/unique_names.cc",
    ] + glob(["ops/*.cc"]),
    hdrs = [
        "analysis/cost.h",
        "analysis/extract.h",
        "analysis/late_values.h",
        "analysis/verifier.h",
        "builder.h",
        "gradient_formulas.h",
        "gradient_name.h",
        "graph.h",
        "op.h",
        "placement.h",
        "spell_out.h",
        "support/unique_names.h",
    ] + glob(["ops/*.h"]),
    implementation_deps = [
        ":limits",
        "@netparity_cc//:abseil",
    ],
    deps = [
        ":error",
        ":random",
        ":tensor",
    ],
)

np_library(
    name = "cutter",
    srcs = ["analysis/cutter.cc"],
    hdrs = ["analysis/cutter.h"],
    deps = [":graph"],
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
    srcs = ["support/limits.cc"],
    hdrs = ["support/limits.h"],
    implementation_deps = [":error"],
)

np_library(
    name = "edit_distance",
    hdrs = ["support/edit_distance.h"],
)

np_library(
    name = "weight_store",
    srcs = ["weight_store.cc"],
    hdrs = ["weight_store.h"],
    deps = [":tensor"],
)

np_test(
    name = "weight_store_test",
    srcs = ["weight_store_test.cc"],
    deps = [":weight_store"],
)

np_library(
    name = "codes",
    srcs = ["analysis/codes.cc"],
    hdrs = ["analysis/codes.h"],
    deps = [":graph"],
)
