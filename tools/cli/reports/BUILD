load("//tools/build:cc.bzl", "np_library")

package(default_visibility = ["//tools/cli:__subpackages__"])

np_library(
    name = "environment",
    srcs = ["environment.cc"],
    hdrs = ["environment.h"],
    deps = ["//kernels:backend"],
)

np_library(
    name = "findings",
    srcs = [
        "escaping.cc",
        "findings.cc",
        "loss_report.cc",
        "summary.cc",
    ],
    hdrs = [
        "escaping.h",
        "findings.h",
        "loss_report.h",
        "summary.h",
    ],
    deps = [
        ":environment",
        "//jobs:judge",
        "//runtime/tuning",
        "//tools/cli:terminal",
    ],
)

np_library(
    name = "reports",
    srcs = [
        "dot_report.cc",
        "drawing.cc",
        "drawing.h",
        "error_chart.cc",
        "error_chart.h",
        "html_report.cc",
        "hunt_report.cc",
        "json_report.cc",
        "junit_report.cc",
        "page.cc",
        "page.h",
    ],
    hdrs = [
        "hunt_report.h",
        "reports.h",
    ],
    copts = ["-O1"],
    implementation_deps = ["@netparity_cc//:json"],
    deps = [
        ":findings",
        "//check/strength",
        "//jobs:cases",
        "//jobs:fuzz",
        "//jobs:save_rewrite",
        "//jobs/hunt:journal",
    ],
)

np_library(
    name = "report_files",
    srcs = ["report_files.cc"],
    hdrs = ["report_files.h"],
    deps = [
        ":reports",
        "//jobs:destinations",
        "//tools/cli:requests",
    ],
)
