"""One suite, compiled once, as a test for each backend."""

load("//tools/build:cc.bzl", "TEST_COPTS", "np_library", "np_test")

# For each backend: the suite's flags, and what must be linked besides the reference.
BACKENDS = {
    "libtorch": struct(args = ["--backend=libtorch"], deps = []),
    "nnpack": struct(args = ["--backend=nnpack"], deps = [Label("//kernels/nnpack")]),
    "onednn": struct(args = ["--backend=onednn"], deps = [Label("//kernels/cpu")]),
    "onednn_avx2": struct(
        args = ["--backend=onednn", "--isa=avx2"],
        deps = [Label("//kernels/cpu")],
    ),
}

# Those that can run a whole model.
COMPLETE_BACKENDS = ["libtorch", "onednn", "onednn_avx2"]

def backend_test(name, srcs, deps, backends = COMPLETE_BACKENDS, data = [], tags = [], **kwargs):
    """Defines <name>_<backend> for each backend, tagged with that backend, and the suite <name>.

    Args:
      name: the suite's name.
      srcs: GoogleTest sources that use equivalence_tests/harness.h.
      deps: what they need besides the harness.
      backends: keys of BACKENDS.
      data: files that they read.
      tags: more tags for each test.
      **kwargs: passed to each test.
    """
    np_library(
        name = name + "_cases",
        testonly = True,
        srcs = srcs,
        copts = TEST_COPTS,
        deps = deps + [Label("//equivalence_tests:harness")],
        alwayslink = True,
    )
    for backend in backends:
        np_test(
            name = "{}_{}".format(name, backend),
            args = BACKENDS[backend].args,
            data = data,
            runs_kernels = True,
            tags = tags + [backend],
            deps = [name + "_cases"] + BACKENDS[backend].deps,
            **kwargs
        )
    native.test_suite(name = name, tests = ["{}_{}".format(name, b) for b in backends])
