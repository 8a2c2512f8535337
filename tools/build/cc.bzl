"""The C++ rules with this project's compiler flags."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load("//tools/workers:workers.bzl", "on_worker")

_WARNINGS = [
    "-Wall",
    "-Wextra",
    "-Wshadow=local",
    "-Werror",
    # Designated initialisers leave fields at their defaults on purpose.
    "-Wno-missing-field-initializers",
]

# The work in a test is done by the libraries, and test code compiles twice as fast unoptimised.
TEST_COPTS = ["-O0"]

# A result must not depend on the machine's cores, and Bazel runs other tests on those that a
# waiting thread would spin on.
TEST_ENV = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}

def kernel_cc_test(name, deps = [], env = {}, instruction_set = None, **kwargs):
    """A cc_test whose result depends on the processor."""
    kwargs["env"] = TEST_ENV | env
    cc_test(name = name, deps = deps + [Label("//tools/workers:guard")], **on_worker(instruction_set, kwargs))

def np_library(name, copts = [], **kwargs):
    cc_library(name = name, copts = _WARNINGS + copts, **kwargs)

def np_binary(name, **kwargs):
    cc_binary(name = name, copts = _WARNINGS, **kwargs)

def np_test(name, deps = [], data = [], size = "small", runs_kernels = False, **kwargs):
    """A GoogleTest binary.

    Args:
      name: the target's name.
      deps: libraries besides GoogleTest and its main().
      data: files that the test reads.
      size: as for cc_test.
      runs_kernels: whether the result depends on the processor.
      **kwargs: passed to cc_test.
    """
    (kernel_cc_test if runs_kernels else cc_test)(
        name = name,
        copts = _WARNINGS + TEST_COPTS,
        data = data,
        env = TEST_ENV,
        size = size,
        deps = deps + [Label("//graph/testing:main"), Label("@netparity_cc//:gtest")],
        **kwargs
    )

def np_embedded_text(name, src):
    """Makes SRC.inc, which holds the file as a C++ string literal."""
    native.genrule(
        name = name,
        srcs = [src],
        outs = [src + ".inc"],
        cmd = """(printf 'R"text('; cat $<; echo ')text"') >$@""",
    )
