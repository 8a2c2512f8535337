load("//tools/build:cc.bzl", "np_library")

package(default_visibility = ["//:above_check"])

np_library(
    name = "sizes",
    srcs = [
        "dimensions.cc",
        "fitting.cc",
        "size_list.cc",
    ],
    hdrs = [
        "dimensions.h",
        "fitting.h",
        "size_list.h",
    ],
    implementation_deps = [
        "//check:memory_need",
        "@netparity_cc//:abseil",
    ],
    deps = [
        "//check:result",
        "//check/search/inputs:assumptions",
        "//formats:model",
    ],
)
