load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/build:cc.bzl", "np_binary", "np_library")

# The extensions work only as //python bundles them.

# By the suffix that Python looks for. nanobind can use the stable ABI only from 3.12 on.
PYTHONS = {
    "abi3": "@netparity_wheel//:headers",
    "cpython-310-x86_64-linux-gnu": "@netparity_python310//:headers",
    "cpython-311-x86_64-linux-gnu": "@netparity_python311//:headers",
}

[
    (
        cc_library(
            name = "nanobind_" + suffix,
            srcs = ["@netparity_wheel//:nanobind_source"],
            copts = ["-fno-strict-aliasing"],
            linkstatic = True,
            deps = [
                headers,
                "@netparity_wheel//:nanobind_headers",
            ],
        ),
        np_library(
            name = "module_" + suffix,
            srcs = glob([
                "*.cc",
                "*.h",
            ]),
            copts = ["-fvisibility=hidden"],
            linkstatic = True,
            # All three have the same sources.
            tags = [] if suffix == "abi3" else ["linted-elsewhere"],
            deps = [
                ":nanobind_" + suffix,
                "//graph:limits",
                "//models:load",
                "//netparity:engine",
            ],
            alwayslink = True,
        ),
        np_binary(
            name = "_native.{}.so".format(suffix),
            additional_linker_inputs = ["exports.lds"],
            linkopts = ["-Wl,--version-script=$(location exports.lds)"],
            linkshared = True,
            visibility = ["//python:__pkg__"],
            # buildifier: leave-alone
            deps = [
                "//runtime/openmp",
                ":module_" + suffix,
            ],
        ),
    )
    for suffix, headers in PYTHONS.items()
]
