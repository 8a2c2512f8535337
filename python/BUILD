load("//tools/build:python.bzl", "np_pytest")
load("//tools/wheel:wheel.bzl", "bundle", "wheel")

filegroup(
    name = "sources",
    srcs = glob(["netparity/**/*.py"]) + ["netparity/py.typed"],
    visibility = ["//tools/tests:__pkg__"],
)

LICENCES = [
    "@netparity_cc//:licences",
    "@netparity_onnx//:licences",
    "@netparity_wheel//:licences",
]

bundle(
    name = "runtime",
    out = "netparity/_runtime",
    binaries = [
        "//python/native:_native.abi3.so",
        "//python/native:_native.cpython-310-x86_64-linux-gnu.so",
        "//python/native:_native.cpython-311-x86_64-linux-gnu.so",
    ],
    kind = "extensions",
    licences = LICENCES,
)

# The package with its runtime, for a program whose PYTHONPATH has python/.
filegroup(
    name = "package",
    srcs = [
        ":runtime",
        ":sources",
    ],
    visibility = ["//benchmarks:__subpackages__"],
)

bundle(
    name = "program",
    out = "netparity/_program",
    binaries = ["//tools:netparity"],
    kind = "program",
    licences = LICENCES,
)

wheel(
    name = "wheel",
    srcs = [
        ":package",
        ":program",
    ],
    distribution = "netparity",
    project = "//:pyproject.toml",
    readme = "//:docs/python.md",
    visibility = ["//visibility:public"],
)

wheel(
    name = "runtime_wheel",
    srcs = [":package"],
    distribution = "netparity-runtime",
    project = "//:pyproject.toml",
    readme = "//:docs/python.md",
    visibility = ["//visibility:public"],
)

[
    np_pytest(
        name = name + "_test",
        src = name + "_test.py",
        data = [
            "conftest.py",
            ":package",
            "//tools:netparity",
        ] + {
            "onnx_backend": ["@netparity_pytest//:onnx_backend"],
            "state": ["//tools/tests:tiny_decoder.py"],
        }.get(name, []),
        env = {"NETPARITY_COMMAND": "$(rootpath //tools:netparity)"},
        needs_torch = name in ("exports", "real_modules", "torch"),
    )
    for name in [
        "exports",
        "netparity",
        "onnx_backend",
        "real_modules",
        "serving",
        "session",
        "state",
        "torch",
    ]
]

np_pytest(
    name = "wheel_test",
    src = "wheel_test.py",
    data = [
        "conftest.py",
        ":package",
        ":runtime_wheel",
        ":wheel",
        "//:README.md",
        "@netparity_pytest//:pip",
        "@netparity_wheel//:env/bin/python3.12",
        "@netparity_wheel//:files",
    ],
    env = {"WHEEL_PYTHON": "$(rootpath @netparity_wheel//:env/bin/python3.12)"},
)
