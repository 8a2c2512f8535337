"""Python programs that need PyTorch or the peer runtimes."""

_PYTHON = Label("@netparity_python//:env/bin/python3.11")

def np_python_program(name, module, srcs, data = [], args = []):
    """A program for `bazel run`. It is manual, so its environment is installed only for it.

    Args:
      name: the target's name.
      module: the dotted name of the module to run, from the repository's root.
      srcs: the Python files that it imports.
      data: other files and programs that it uses.
      args: its first arguments.
    """
    native.sh_binary(
        name = name,
        srcs = [Label("//tools/build:python.sh")],
        args = ["$(rootpath {})".format(_PYTHON), "-m", module] + args,
        data = srcs + data + [_PYTHON],
        tags = ["manual"],
    )
