load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_rewrite"])

PASSES = [
    "fuse_quantized_layer",
    "fuse_snap",
    "hoist_dequantize",
    "scale_integer_products",
]

[
    np_library(
        name = name,
        srcs = [name + ".cc"],
        deps = [
            "//graph:codes",
            "//kernels/plain:recipe",
            "//rewrite:rule",
        ],
        alwayslink = True,
    )
    for name in PASSES
]

np_test(
    name = "quantized_test",
    srcs = ["quantized_test.cc"],
    runs_kernels = True,
    deps = PASSES + [
        "//graph:text",
        "//rewrite:pass_testing",
    ],
)
