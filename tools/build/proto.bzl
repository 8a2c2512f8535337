"""C++ code from a .proto file, by the pinned protoc."""

load("@rules_cc//cc:defs.bzl", "cc_library")

def np_proto_library(name, src, stem, visibility = None):
    """Generates and compiles <stem>.pb.h and <stem>.pb.cc in the calling package.

    Args:
      name: the library's name.
      src: the .proto file, which imports no other.
      stem: its name without the extension.
      visibility: as for cc_library.
    """
    protoc = Label("@netparity_cc//:protoc")

    # protobuf registers files by name, and LibTorch has a caffe2.proto and an onnx.proto of its
    # own. Ours go by their full paths.
    path = "{}/{}.proto".format(native.package_name(), stem)
    native.genrule(
        name = name + "_source",
        srcs = [src],
        outs = [stem + ".pb.h", stem + ".pb.cc"],
        cmd = "$(location {}) --proto_path={}=$< --cpp_out=$(RULEDIR)/{} {}".format(
            protoc,
            path,
            "/".join([".."] * len(native.package_name().split("/"))),
            path,
        ),
        tools = [protoc, Label("@netparity_cc//:protoc_libraries")],
    )
    cc_library(
        name = name,
        srcs = [stem + ".pb.cc"],
        hdrs = [stem + ".pb.h"],
        copts = ["-O1", "-w"],
        tags = ["generated"],
        visibility = visibility,
        deps = [Label("@netparity_cc//:protobuf")],
    )
