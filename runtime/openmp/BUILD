load("//tools/build:cc.bzl", "np_binary", "np_library", "np_test")

np_library(
    name = "entry_points",
    srcs = [
        "entry_points.cc",
        "team.cc",
        "team.h",
    ],
    hdrs = ["entry_points.h"],
    deps = ["@netparity_cc//:cxx_runtime"],
    alwayslink = True,
)

np_binary(
    name = "libteams.so",
    additional_linker_inputs = ["versions.lds"],
    linkopts = [
        "-Wl,--version-script=$(location versions.lds)",
        "-Wl,-soname,libteams.so",
    ],
    linkshared = True,
    deps = [":entry_points"],
)

# Listed before anything that uses OpenMP, it takes the place of the usual runtime.
np_library(
    name = "openmp",
    srcs = [":libteams.so"],
    visibility = ["//python:__subpackages__"],
)

np_test(
    name = "entry_points_test",
    srcs = ["entry_points_test.cc"],
    deps = [":entry_points"],
)
