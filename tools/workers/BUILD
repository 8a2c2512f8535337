load("//tools/build:cc.bzl", "np_binary", "np_library")
load("//tools/build:shell.bzl", "sh_test")
load(":workers.bzl", "HOST_FLAGS", "INSTRUCTION_SETS", "current_worker_flags", "flags_of", "worker_flags")

# The public rules use these in other workspaces.
package(default_visibility = ["//visibility:public"])

toolchain_type(name = "instruction_set_type")

current_worker_flags(name = "current")

[
    (
        worker_flags(
            name = name + "_flags",
            flags = flags_of(name),
        ),
        toolchain(
            name = name,
            exec_compatible_with = ["//netparity/workers:has_" + name],
            toolchain = name + "_flags",
            toolchain_type = ":instruction_set_type",
        ),
    )
    for name in INSTRUCTION_SETS
]

worker_flags(
    name = "host_flags",
    flags = HOST_FLAGS,
)

# A platform that names no instruction set must match the machine that starts Bazel. Toolchains are
# tried in the order of their names, and this one comes last.
toolchain(
    name = "host",
    toolchain = ":host_flags",
    toolchain_type = ":instruction_set_type",
)

np_library(
    name = "guard",
    srcs = ["guard.cc"],
    deps = ["@netparity_cc//:cxx_runtime"],
    alwayslink = True,
)

# For tests that are scripts.
np_binary(
    name = "check_worker",
    srcs = ["check_worker.cc"],
    deps = [":guard"],
)

sh_test(
    name = "guard_test",
    size = "small",
    srcs = ["guard_test.sh"],
    args = ["$(rootpath :check_worker)"],
    data = [":check_worker"],
)
