load("//tools/build:cc.bzl", "TEST_COPTS", "np_library")

package(
    default_testonly = True,
    default_visibility = ["//:above_graph"],
)

np_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
)

np_library(
    name = "main",
    srcs = ["main.cc"],
    copts = TEST_COPTS,
    deps = [
        ":flags",
        "@netparity_cc//:gtest",
    ],
)

np_library(
    name = "matchers",
    hdrs = ["matchers.h"],
    deps = [
        "//graph:tensor",
        "@netparity_cc//:gtest",
    ],
)

np_library(
    name = "property",
    srcs = ["property.cc"],
    hdrs = ["property.h"],
    copts = TEST_COPTS,
    implementation_deps = [
        ":flags",
        "@netparity_cc//:gtest",
        "@netparity_rapidcheck//:rapidcheck",
    ],
    deps = ["//graph:tensor"],
)

np_library(
    name = "graph_picker",
    srcs = ["graph_picker.cc"],
    hdrs = ["graph_picker.h"],
    deps = [
        ":property",
        "//graph",
        "//graph:random",
        "//graph:text",
    ],
)
