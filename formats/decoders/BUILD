load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_formats"])

np_library(
    name = "decoder",
    srcs = ["decoder.cc"],
    hdrs = ["decoder.h"],
    implementation_deps = ["@netparity_cc//:abseil"],
    deps = ["//formats:model"],
)

np_library(
    name = "calls",
    srcs = ["calls.cc"],
    hdrs = ["calls.h"],
    deps = [":decoder"],
)

np_test(
    name = "decoder_test",
    srcs = ["decoder_test.cc"],
    deps = [
        ":calls",
        "//graph/testing:matchers",
        "//graph/testing:property",
        "@netparity_cc//:abseil",
    ],
)
