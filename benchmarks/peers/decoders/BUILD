load("//tools/build:python.bzl", "np_pytest", "np_python_program")

SOURCES = glob(
    ["*.py"],
    exclude = ["*_test.py"],
)

DATA = [
    "//python:package",
    "//tools:netparity",
    "@netparity_generators//:requirements.txt",
    "@netparity_optimum//:requirements.txt",
]

np_python_program(
    name = "decoders",
    srcs = SOURCES + ["//benchmarks/peers:workers.py"],
    args = [
        "$(rootpath //tools:netparity)",
        "$(rootpath //benchmarks/peers:own_worker)",
    ],
    data = DATA + ["//benchmarks/peers:own_worker"],
    module = "benchmarks.peers.decoders.main",
)

np_pytest(
    name = "real_decoders_test",
    src = "real_decoders_test.py",
    data = SOURCES + DATA + [
        "//:examples/generate.py",
        "//benchmarks/peers:workers.py",
    ],
    env = {"NETPARITY_COMMAND": "$(rootpath //tools:netparity)"},
    needs_torch = True,
)
