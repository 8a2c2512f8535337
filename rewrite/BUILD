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
    name = "matching",
    srcs = ["matching.cc"],
    hdrs = ["matching.h"],
    visibility = ["//rewrite:__subpackages__"],
    deps = [
        "//graph",
        "//kernels/plain:recipe",
    ],
)

# Linking a pass registers it.
np_library(
    name = "passes",
    deps = [
        "//rewrite/fold:fold_batch_norm",
        "//rewrite/fold:fold_pad",
        "//rewrite/fold:fold_scale_shift",
        "//rewrite/fold:fold_transpose",
        "//rewrite/fold:fuse_conv_bn",
        "//rewrite/fuse:concat_in_place",
        "//rewrite/fuse:fuse_activation",
        "//rewrite/fuse:fuse_binary",
        "//rewrite/fuse:fuse_elementwise",
        "//rewrite/fuse:fuse_grouped_attention",
        "//rewrite/fuse:fuse_sum",
        "//rewrite/place:add_nnpack",
        "//rewrite/place:fuse_nnpack_conv_relu",
        "//rewrite/place:rewrite_for_mkldnn",
        "//rewrite/quantized:fuse_quantized_layer",
        "//rewrite/quantized:fuse_snap",
        "//rewrite/quantized:hoist_dequantize",
        "//rewrite/quantized:scale_integer_products",
        "//rewrite/recognize:recognize_attention",
        "//rewrite/recognize:recognize_gelu",
        "//rewrite/recognize:recognize_hard_swish",
        "//rewrite/recognize:recognize_layer_norm",
        "//rewrite/recognize:recognize_rms_norm",
        "//rewrite/recognize:recognize_rotation",
        "//rewrite/recognize:recognize_silu",
        "//rewrite/simplify:common_subexpression_elim",
        "//rewrite/simplify:dead_code_elim",
        "//rewrite/simplify:fold_constants",
        "//rewrite/simplify:hoist_slice",
        "//rewrite/simplify:remove_identity",
    ],
)

np_library(
    name = "pass_testing",
    testonly = True,
    srcs = ["pass_testing.cc"],
    hdrs = ["pass_testing.h"],
    visibility = ["//rewrite:__subpackages__"],
    deps = [
        ":pipeline",
        "//graph:text",
        "//graph/testing:graph_picker",
        "//graph/testing:property",
        "//kernels/libtorch:for_tests",
        "@netparity_cc//:gtest",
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
