load("//tools/build:python.bzl", "np_pytest")

[
    np_pytest(
        name = name + "_test",
        src = name + "_test.py",
        data = glob(["netparity/*.py"]) + ["//tools:netparity"],
        env = {"NETPARITY_COMMAND": "$(rootpath //tools:netparity)"},
        needs_torch = name == "torch",
    )
    for name in [
        "netparity",
        "torch",
    ]
]

filegroup(
    name = "sources",
    srcs = glob(["netparity/*.py"]),
    visibility = ["//tools/tests:__pkg__"],
)
