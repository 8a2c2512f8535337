load("//tools/build:python.bzl", "np_pytest")

exports_files(glob(["*.py"]))

np_pytest(
    name = "backend_test",
    src = "backend_test.py",
    data = [
        "backend.py",
        "//tools:bazel",
        "//tools:bazel.lock",
    ],
)
