load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_kernels"])

np_library(
    name = "layout",
    srcs = ["layout.cc"],
    hdrs = ["layout.h"],
    deps = ["//graph:tensor"],
)

np_library(
    name = "backend",
    srcs = ["backend.cc"],
    hdrs = ["backend.h"],
    deps = [
        ":layout",
        ":memory",
        "//graph",
        "//graph:weight_store",
    ],
)

np_test(
    name = "layout_test",
    srcs = ["layout_test.cc"],
    deps = [
        ":layout",
        "//graph/testing:property",
    ],
)

np_library(
    name = "memory",
    srcs = ["memory.cc"],
    hdrs = ["memory.h"],
    implementation_deps = ["//graph:limits"],
    deps = ["//graph:tensor"],
)

np_test(
    name = "backend_test",
    srcs = ["backend_test.cc"],
    deps = [":backend"],
)
