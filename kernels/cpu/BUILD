load("//tools/build:cc.bzl", "np_library")

# No one has to remember to raise a version: any edit to a kernel, its flags or its compiler changes
# this.
genrule(
    name = "source_digest",
    srcs = glob(["**"]) + [
        "//kernels/loops:sources",
        "//kernels/onednn:sources",
        "//kernels/plain:sources",
        "//kernels/simd:sources",
        "//third_party/conda:cc.lock",
    ],
    outs = ["source_digest.h"],
    cmd = """digest=$$(cat $(SRCS) | sha256sum | cut -c1-16)
printf '#pragma once\\ninline constexpr const char* kSourceDigest = "%s";\\n' "$$digest" >$@""",
)

np_library(
    name = "kernels",
    srcs = glob(
        ["**/*.cc"],
        exclude = ["backend.cc"],
    ),
    hdrs = glob(["**/*.h"]),
    # These let -O2 vectorise loops of unknown length, and square roots.
    copts = [
        "-fvect-cost-model=dynamic",
        "-fopenmp-simd",
        "-fno-math-errno",
    ],
    deps = [
        "//kernels/loops",
        "//kernels/onednn",
        "//kernels/plain",
        "//kernels/simd",
    ],
)

# Tested in //equivalence_tests.
np_library(
    name = "cpu",
    srcs = [
        "backend.cc",
        "source_digest.h",
    ],
    implementation_deps = [":kernels"],
    visibility = ["//:above_kernels"],
    alwayslink = True,
)
