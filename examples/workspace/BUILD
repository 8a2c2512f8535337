load("@netparity//netparity:defs.bzl", "netparity_binary", "netparity_cc_test", "netparity_fuzz_test", "netparity_plugin", "netparity_test")

netparity_test(
    name = "my_model",
    backends = [
        "libtorch",
        "onednn",
    ],
    model = "my_model.onnx",
)

netparity_plugin(
    name = "my_pass",
    srcs = ["my_pass.cc"],
)

netparity_plugin(
    name = "my_backend",
    srcs = ["my_backend.cc"],
)

netparity_test(
    name = "my_model_with_plugins",
    backends = [
        "mine",
        "onednn",
    ],
    model = "my_model.onnx",
    plugins = [
        ":my_backend",
        ":my_pass",
    ],
)

netparity_fuzz_test(
    name = "generated_graphs",
    backends = ["mine"],
    count = 300,
    plugins = [
        ":my_backend",
        ":my_pass",
    ],
)

netparity_cc_test(
    name = "my_test",
    srcs = ["my_test.cc"],
    plugins = [":my_pass"],
)

netparity_binary(
    name = "my_netparity",
    plugins = [
        ":my_backend",
        ":my_pass",
    ],
)
