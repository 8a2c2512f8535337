load(":clang_tidy.bzl", "precompiled_headers")

# Every linter but clang-tidy, which is `--config=clang-tidy`.
sh_binary(
    name = "lint",
    srcs = ["lint.sh"],
    args = ["$(rootpath @netparity_lint//:env/bin/ruff)"],
    data = ["@netparity_lint//:env/bin/ruff"],
    tags = ["manual"],
)

_USUAL_HEADERS = [
    "algorithm",
    "array",
    "cmath",
    "filesystem",
    "fmt/format.h",
    "functional",
    "list",
    "map",
    "memory",
    "optional",
    "ranges",
    "set",
    "span",
    "string",
    "string_view",
    "unordered_map",
    "variant",
    "vector",
]

[
    precompiled_headers(
        name = name,
        headers = _USUAL_HEADERS + headers,
        tags = ["manual"],
        visibility = ["//visibility:public"],
        deps = ["@netparity_cc//:fmt"] + deps,
    )
    for name, headers, deps in [
        ("library_headers", [], []),
        (
            "test_headers",
            ["gmock/gmock.h"],
            ["@netparity_cc//:gtest_headers"],
        ),
    ]
]
