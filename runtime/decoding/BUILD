load("//tools/build:cc.bzl", "np_library")

# Tested in //netparity, //python and //tools/tests, on decoders that those build.
np_library(
    name = "decoding",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    implementation_deps = [
        "//formats/decoders:calls",
        "//graph:codes",
        "//kernels:memory",
    ],
    visibility = ["//:above_runtime"],
    deps = [
        "//formats/decoders:decoder",
        "//runtime/session:plan_cache",
    ],
)
