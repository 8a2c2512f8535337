"""The scripts that run other people's optimisers and runtimes."""

TOOLS = [
    "optimize_onnxruntime",
    "optimize_onnxscript",
    "optimize_onnxsim",
    "optimize_onnxslim",
    "quantize_onnxruntime",
    "run_onnxruntime",
    "run_openvino",
]
