# Every linter but clang-tidy, which is `--config=clang-tidy`.
sh_binary(
    name = "lint",
    srcs = ["lint.sh"],
    args = ["$(rootpath @netparity_lint//:env/bin/ruff)"],
    data = ["@netparity_lint//:env/bin/ruff"],
    tags = ["manual"],
)
