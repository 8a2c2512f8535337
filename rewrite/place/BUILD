load("//rewrite:pass.bzl", "np_pass")

package(default_visibility = ["//:above_rewrite"])

np_pass(
    name = "add_nnpack",
    test_deps = ["//kernels/nnpack"],
    deps = [
        "//kernels:backend",
        "//rewrite:pipeline",
    ],
)

np_pass(
    name = "fuse_nnpack_conv_relu",
    deps = ["//rewrite:rule"],
)

np_pass(
    name = "rewrite_for_mkldnn",
    test_deps = [
        "//formats/caffe2",
        "//graph/testing:matchers",
        "//kernels/cpu",
    ],
    deps = [
        "//kernels:backend",
        "//rewrite:pipeline",
    ],
)
