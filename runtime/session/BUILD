load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_runtime"])

np_library(
    name = "context_pool",
    srcs = ["context_pool.cc"],
    hdrs = ["context_pool.h"],
    deps = ["//runtime"],
)

np_library(
    name = "plan_cache",
    srcs = ["plan_cache.cc"],
    hdrs = ["plan_cache.h"],
    implementation_deps = [
        "//graph:cutter",
        "//runtime:threads",
        "@netparity_cc//:abseil",
    ],
    deps = [
        "//formats:model",
        "//runtime",
    ],
)

np_test(
    name = "plan_cache_test",
    srcs = ["plan_cache_test.cc"],
    runs_kernels = True,
    deps = [
        ":context_pool",
        ":plan_cache",
        "//kernels/cpu",
        "//models:load",
        "//rewrite:passes",
    ],
)

np_library(
    name = "turns",
    srcs = ["turns.cc"],
    hdrs = ["turns.h"],
)

np_test(
    name = "turns_test",
    srcs = ["turns_test.cc"],
    deps = [":turns"],
)
