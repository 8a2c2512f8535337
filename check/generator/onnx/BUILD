load("//tools/build:cc.bzl", "np_embedded_text", "np_library", "np_test")

np_embedded_text(
    name = "patterns",
    src = "patterns.txt",
)

np_library(
    name = "catalogue",
    srcs = [
        "catalogue.cc",
        "variants.cc",
    ],
    hdrs = [
        "catalogue.h",
        "variants.h",
    ],
    copts = ["-O1"],
    textual_hdrs = [":patterns"],
    deps = [
        "//graph:error",
        "//graph:random",
        "@netparity_cc//:abseil",
    ],
)

np_library(
    name = "onnx",
    srcs = [
        "draft.cc",
        "draft.h",
        "emitter.cc",
        "emitter.h",
        "generator.cc",
        "notation.cc",
        "notation.h",
    ],
    hdrs = ["generator.h"],
    copts = ["-O1"],
    implementation_deps = [
        ":catalogue",
        "//check/data:inputs",
        "//check/search/sizes",
        "//formats/onnx",
        "//formats/onnx:text_forms",
        "//formats/onnx:writer",
    ],
    visibility = ["//:above_check"],
)

np_test(
    name = "generator_test",
    srcs = ["generator_test.cc"],
    deps = [
        ":catalogue",
        ":onnx",
        "//formats:file",
        "//graph/testing:matchers",
    ],
)
