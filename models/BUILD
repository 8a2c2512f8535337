load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_models"])

np_library(
    name = "layers",
    srcs = ["layers.cc"],
    hdrs = ["layers.h"],
    deps = [
        "//formats/caffe2:random_fills",
        "//graph",
    ],
)

np_library(
    name = "models",
    srcs = [
        "mobilenet.cc",
        "models.cc",
        "plain_cnns.cc",
        "resnet.cc",
        "simple.cc",
    ],
    hdrs = ["models.h"],
    deps = [
        ":layers",
        "//graph",
    ],
)

np_library(
    name = "load",
    srcs = [
        "candidate.cc",
        "file_format.cc",
        "graph_blueprints.cc",
        "graph_blueprints.h",
        "load.cc",
    ],
    hdrs = [
        "candidate.h",
        "file_format.h",
        "load.h",
    ],
    implementation_deps = [
        "//formats:lookalikes",
        "//formats/onnx:text_forms",
    ],
    deps = [
        ":models",
        "//formats:file",
        "//formats:model",
        "//formats/caffe2",
        "//formats/npy",
        "//formats/onnx",
        "//graph:text",
    ],
)

np_test(
    name = "models_test",
    size = "medium",
    srcs = ["models_test.cc"],
    data = glob(["testdata/**"]),
    runs_kernels = True,
    deps = [
        ":load",
        ":models",
        "//formats/npy",
        "//graph/testing:matchers",
        "//kernels/libtorch:for_tests",
    ],
)

filegroup(
    name = "caffe2_nets",
    testonly = True,
    srcs = glob(["testdata/*/*.pbtxt"]),
)

np_library(
    name = "lstm",
    srcs = ["lstm.cc"],
    hdrs = ["lstm.h"],
    deps = ["//graph"],
)

np_test(
    name = "load_test",
    srcs = ["load_test.cc"],
    deps = [
        ":load",
        "//graph:limits",
        "//graph/testing:matchers",
    ],
)
