load("//tools/build:cc.bzl", "np_library", "np_test")

np_library(
    name = "netdef",
    srcs = [
        "blob_namer.cc",
        "dead_code_elim.cc",
        "edits.h",
        "nnpack.cc",
        "rewrite_for_mkldnn.cc",
        "transformer.cc",
    ],
    hdrs = ["transformer.h"],
    implementation_deps = [
        "//formats/caffe2:arguments",
        "//formats/caffe2:devices",
        "//formats/caffe2:emitter",
        "//formats/caffe2:export",
        "//rewrite:pipeline",
    ],
    visibility = ["//:above_rewrite"],
    deps = [
        "//formats:model",
        "//formats/caffe2",
    ],
)

np_test(
    name = "transformer_test",
    srcs = ["transformer_test.cc"],
    data = ["//models:caffe2_nets"],
    runs_kernels = True,
    deps = [
        ":netdef",
        "//formats/caffe2:wire",
        "//graph/testing:matchers",
        "//kernels/cpu",
        "//kernels/libtorch:for_tests",
        "//rewrite:passes",
        "@netparity_cc//:abseil",
    ],
)
