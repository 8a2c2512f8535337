load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_check"])

np_library(
    name = "budget",
    srcs = ["budget.cc"],
    hdrs = ["budget.h"],
    deps = [
        "//formats:model",
        "//graph",
    ],
)

np_library(
    name = "declarations",
    srcs = ["declarations.cc"],
    hdrs = ["declarations.h"],
    deps = [
        "//check:result",
        "//formats:model",
    ],
)

np_library(
    name = "contest",
    srcs = ["contest.cc"],
    hdrs = ["contest.h"],
    implementation_deps = [
        "//check",
        "//check/candidates",
        "//check/numerics:bf16",
    ],
    deps = [
        "//check/paths:path",
        "//check/questions:outputs",
        "//check/search/sizes",
        "//runtime",
    ],
)

np_library(
    name = "search",
    srcs = [
        "arena.cc",
        "arena.h",
        "branches.cc",
        "branches.h",
        "conditions.cc",
        "conditions.h",
        "examiner.cc",
        "examiner.h",
        "search.cc",
        "searcher.cc",
        "searcher.h",
        "targets.cc",
        "targets.h",
    ],
    hdrs = ["search.h"],
    implementation_deps = [
        "//check/candidates",
        "//check/candidates:faults",
        "//check/candidates:structure",
        "//check/copies:overflow",
        "//check/numerics:rounding",
        "//check/search/aim",
        "//check/search/inputs:bounds",
        "//check/search/inputs:ordinary",
        "//check/search/judge:referee",
    ],
    deps = [":contest"],
)

np_test(
    name = "search_test",
    size = "medium",
    srcs = ["search_test.cc"],
    runs_kernels = True,
    deps = [
        "//check/generator",
        "//check/search/inputs:bounds",
        "//check/search/inputs:draws",
        "//check/search/judge:referee",
        "//graph:text",
        "//graph/testing:property",
    ],
)
