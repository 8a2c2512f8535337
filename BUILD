exports_files([
    ".clang-tidy",
    "README.md",
    "docs/python.md",
    "examples/generate.py",
    "pyproject.toml",
])

filegroup(
    name = "manual",
    srcs = ["README.md"] + glob(["docs/*.md"]),
    visibility = ["//tools:__pkg__"],
)

# The layers, lowest first. Each group names the folders that may depend on one layer, so
# dependencies point one way.

[
    package_group(
        name = "above_" + layer,
        packages = ["//{}/...".format(folder) for folder in folders[index:]],
    )
    for folders in [[
        "graph",
        "kernels",
        "formats",
        "models",
        "rewrite",
        "runtime",
        "check",
        "jobs",
        "equivalence_tests",
        "benchmarks",
        "tools",
        "netparity",
        "python",
    ]]
    for index, layer in enumerate(folders[:-1])
]
