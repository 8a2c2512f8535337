load("//tools/build:python.bzl", "np_python_program")

np_python_program(
    name = "real_models",
    srcs = glob(["*.py"]),
    args = ["$(rootpath //tools:netparity)"],
    data = ["//tools:netparity"],
    module = "tools.real_models.main",
)
