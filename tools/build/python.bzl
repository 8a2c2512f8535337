"""Python programs and tests, in pinned environments."""

load(":cc.bzl", "TEST_ENV")
load(":shell.bzl", "kernel_sh_test", "sh_binary")

# With PyTorch and the peer runtimes.
_PYTHON = Label("@netparity_python//:env/bin/python3.11")
_PYTEST = Label("@netparity_pytest//:env/bin/python3.11")

def np_python_program(name, module, srcs, data = [], args = [], python = _PYTHON):
    """A program for `bazel run`. It is manual, so its environment is installed only for it.

    Args:
      name: the target's name.
      module: the dotted name of the module to run, from the repository's root.
      srcs: the Python files that it imports.
      data: other files and programs that it uses.
      args: its first arguments.
      python: the interpreter.
    """
    sh_binary(
        name = name,
        srcs = [Label("//tools/build:python.sh")],
        args = ["$(rootpath {})".format(python), "-m", module] + args,
        data = srcs + data + [python],
        tags = ["manual"],
    )

def np_pytest(name, src, data = [], env = {}, needs_torch = False):
    """Runs pytest on one file.

    Args:
      name: the target's name.
      src: the file.
      data: the Python files that it imports, and the programs that it runs.
      env: more of its environment.
      needs_torch: if so, it is manual.
    """
    python = _PYTHON if needs_torch else _PYTEST

    # With PyTorch it is too large to send to a worker, so its lock stands for it.
    environment = Label("//third_party/conda:python.lock" if needs_torch else "@netparity_pytest//:files")
    kernel_sh_test(
        name = name,
        size = "large",
        srcs = [Label("//tools/build:python.sh")],
        args = ["$(rootpath {})".format(python), "-m", "pytest", "-p", "no:cacheprovider", "--import-mode=importlib", "$(rootpath {})".format(src)],
        data = data + [src, python, environment],
        env = TEST_ENV | env,
        tags = ["manual", "no-remote-exec"] if needs_torch else [],
    )
