load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_rewrite"])

np_library(
    name = "pipeline",
    srcs = [
        "pass.cc",
        "pipeline.cc",
        "stages.cc",
    ],
    hdrs = [
        "pass.h",
        "pipeline.h",
        "rewrite_counts.h",
        "stages.h",
    ],
    implementation_deps = ["//graph:edit_distance"],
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

np_library(
    name = "affine",
    srcs = ["affine.cc"],
    hdrs = ["affine.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":rule",
        "//kernels/libtorch:evaluate",
    ],
)

np_library(
    name = "matching",
    srcs = ["matching.cc"],
    hdrs = ["matching.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//graph",
        "//kernels/libtorch:evaluate",
    ],
)

np_library(
    name = "gates",
    srcs = ["gates.cc"],
    hdrs = ["gates.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":matching",
        ":rule",
    ],
)

# Each pass, with what it needs. Linking one registers it.
PASSES = {
    "add_nnpack": [
        ":pipeline",
        "//kernels:backend",
    ],
    "common_subexpression_elim": [
        ":pipeline",
        "//graph:text",
    ],
    "concat_in_place": [":rule"],
    "dead_code_elim": [":pipeline"],
    "fold_batch_norm": [":affine"],
    "fold_constants": [
        ":rule",
        "//kernels/libtorch:evaluate",
    ],
    "fold_pad": [
        ":matching",
        ":rule",
    ],
    "fold_scale_shift": [":affine"],
    "fold_transpose": [":rule"],
    "fuse_activation": [":post_ops"],
    "fuse_binary": [":post_ops"],
    "fuse_conv_bn": [":affine"],
    "fuse_elementwise": [":pipeline"],
    "fuse_nnpack_conv_relu": [":rule"],
    "fuse_sum": [":post_ops"],
    "recognize_attention": [
        ":matching",
        ":rule",
    ],
    "recognize_gelu": [":gates"],
    "recognize_hard_swish": [":gates"],
    "recognize_layer_norm": [
        ":matching",
        ":rule",
    ],
    "recognize_silu": [":gates"],
    "remove_identity": [":rule"],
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
        ] + (["//kernels/nnpack"] if name == "add_nnpack" else []),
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

np_test(
    name = "stages_test",
    srcs = ["stages_test.cc"],
    deps = [":passes"],
)
