load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_rewrite"])

np_library(
    name = "pipeline",
    srcs = [
        "pass.cc",
        "pipeline.cc",
    ],
    hdrs = [
        "pass.h",
        "pipeline.h",
    ],
    deps = ["//graph"],
)

np_library(
    name = "rule",
    srcs = ["rule.cc"],
    hdrs = ["rule.h"],
    deps = [":pipeline"],
)

np_library(
    name = "post_ops",
    srcs = ["post_ops.cc"],
    hdrs = ["post_ops.h"],
    visibility = ["//visibility:private"],
    deps = [":rule"],
)

# Each pass, with what it needs. Linking one registers it.
PASSES = {
    "fuse_activation": [":post_ops"],
    "fuse_conv_bn": [
        ":rule",
        "//kernels/libtorch:evaluate",
    ],
    "fuse_sum": [":post_ops"],
    "rewrite_for_mkldnn": [
        ":pipeline",
        "//kernels:backend",
    ],
}

[
    np_library(
        name = name,
        srcs = [name + ".cc"],
        deps = deps,
        alwayslink = True,
    )
    for name, deps in PASSES.items()
]

np_library(
    name = "passes",
    deps = PASSES.keys(),
)

np_library(
    name = "pass_testing",
    testonly = True,
    srcs = ["pass_testing.cc"],
    hdrs = ["pass_testing.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":pipeline",
        "//graph:text",
        "//graph/testing:graph_picker",
        "//graph/testing:property",
        "//kernels/libtorch:evaluate",
        "@netparity_cc//:gtest",
    ],
)

[
    np_test(
        name = name + "_test",
        srcs = [name + "_test.cc"],
        runs_kernels = True,
        deps = [
            name,
            ":pass_testing",
        ],
    )
    for name in PASSES
    if name != "rewrite_for_mkldnn"
]

np_test(
    name = "rewrite_for_mkldnn_test",
    srcs = ["rewrite_for_mkldnn_test.cc"],
    runs_kernels = True,
    deps = [
        ":pipeline",
        ":rewrite_for_mkldnn",
        "//formats/caffe2",
        "//graph:text",
        "//graph/testing:matchers",
        "//kernels/libtorch:evaluate",
        "//kernels/onednn",
    ],
)

np_test(
    name = "pipeline_test",
    srcs = ["pipeline_test.cc"],
    deps = [
        ":pipeline",
        "//graph:text",
        "//graph/testing:matchers",
    ],
)
