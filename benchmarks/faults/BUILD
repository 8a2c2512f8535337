load("//tools/build:python.bzl", "np_pytest", "np_python_program")

SOURCES = glob(
    ["*.py"],
    exclude = ["*_test.py"],
)

np_python_program(
    name = "faults",
    srcs = SOURCES,
    args = ["$(rootpath //tools:netparity)"],
    data = ["//tools:netparity"],
    module = "benchmarks.faults.main",
)

np_pytest(
    name = "faults_test",
    src = "faults_test.py",
    data = SOURCES + ["//tools:netparity"],
    env = {"NETPARITY_COMMAND": "$(rootpath //tools:netparity)"},
)
