load("//rewrite:pass.bzl", "np_pass")

package(default_visibility = ["//:above_rewrite"])

np_pass(
    name = "common_subexpression_elim",
    deps = [
        "//graph:text",
        "//rewrite:pipeline",
        "@netparity_cc//:abseil",
    ],
)

np_pass(
    name = "dead_code_elim",
    deps = ["//rewrite:pipeline"],
)

np_pass(
    name = "fold_constants",
    deps = [
        "//graph:codes",
        "//kernels/plain:recipe",
        "//rewrite:rule",
    ],
)

np_pass(
    name = "remove_identity",
    deps = ["//rewrite:rule"],
)

np_pass(
    name = "hoist_slice",
    deps = ["//rewrite:rule"],
)
