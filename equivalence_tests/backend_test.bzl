"""One suite, compiled once, as a test for each backend."""

load("//tools/build:cc.bzl", "TEST_COPTS", "np_library", "np_test")
load("//tools/workers:workers.bzl", "INSTRUCTION_SETS")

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

    <name>_<backend>_on_<instruction set> is the same test for one kind of remote worker.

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
        for instruction_set in [None] + INSTRUCTION_SETS:
            np_test(
                name = "{}_{}".format(name, backend) + ("_on_" + instruction_set if instruction_set else ""),
                args = BACKENDS[backend].args,
                data = data,
                instruction_set = instruction_set,
                runs_kernels = True,
                tags = tags + [backend],
                deps = [name + "_cases"] + BACKENDS[backend].deps,
                **kwargs
            )
    native.test_suite(name = name, tests = ["{}_{}".format(name, b) for b in backends])

# buildifier: disable=unnamed-macro
def worker_suites():
    """Defines on_<instruction set>, with every test so far that is for such a worker."""
    for instruction_set in INSTRUCTION_SETS:
        native.test_suite(
            name = "on_" + instruction_set,
            tags = ["manual"],
            tests = [name for name in native.existing_rules() if name.endswith("_on_" + instruction_set)],
        )
