"""A pass with its test."""

load("//tools/build:cc.bzl", "np_library", "np_test")

def np_pass(name, deps, test_deps = []):
    """Builds NAME.cc, which registers the pass when it is linked, and NAME_test.cc.

    Args:
      name: the stem of both files.
      deps: what the pass needs.
      test_deps: what its test needs besides the pass and //rewrite:pass_testing.
    """
    np_library(name = name, srcs = [name + ".cc"], deps = deps, alwayslink = True)
    np_test(
        name = name + "_test",
        srcs = [name + "_test.cc"],
        runs_kernels = True,
        deps = [name, "//rewrite:pass_testing"] + test_deps,
    )
