load("//tools/build:cc.bzl", "np_library", "np_test")

np_library(
    name = "generator",
    srcs = [
        "choice_motif.cc",
        "decoder_motif.cc",
        "draft.cc",
        "draft.h",
        "formula_motif.cc",
        "generator.cc",
        "image_motif.cc",
        "layer_motif.cc",
        "plumbing_motif.cc",
        "quantized_motif.cc",
    ],
    hdrs = ["generator.h"],
    visibility = ["//:above_check"],
    deps = [
        "//check/data:inputs",
        "//check/numerics:compare",
        "//graph",
        "//graph:random",
        "//kernels/libtorch:evaluate",
    ],
)

# Of //runtime, which cannot see the generator.
np_test(
    name = "lent_inputs_test",
    srcs = ["lent_inputs_test.cc"],
    runs_kernels = True,
    deps = [
        ":generator",
        "//graph:text",
        "//graph/testing:matchers",
        "//graph/testing:property",
        "//kernels/cpu",
        "//kernels/libtorch:for_tests",
        "//rewrite:passes",
        "//runtime",
    ],
)
