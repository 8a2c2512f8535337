"""The wheels, and the folders of shared objects that they hold."""

_PYTHON = Label("@netparity_wheel//:env/bin/python3.12")

def _run(ctx, module, arguments, inputs, output, mnemonic):
    ctx.actions.run(
        executable = ctx.file._launcher,
        arguments = [ctx.file._python.path, "-m", module, arguments],
        inputs = depset([ctx.file._python] + ctx.files._tools, transitive = inputs),
        outputs = [output],
        mnemonic = mnemonic,
        use_default_shell_env = True,
    )

def _tools(*sources):
    return {
        "_launcher": attr.label(default = "//tools/build:python.sh", allow_single_file = True),
        "_python": attr.label(default = _PYTHON, allow_single_file = True),
        "_tools": attr.label_list(
            default = list(sources) + [Label("@netparity_wheel//:files")],
            allow_files = True,
        ),
    }

def _bundle_impl(ctx):
    toolchain = ctx.attr._toolchain[cc_common.CcToolchainInfo]
    folder = ctx.actions.declare_directory(ctx.attr.out)
    libraries = depset(transitive = [b[DefaultInfo].default_runfiles.files for b in ctx.attr.binaries])
    arguments = ctx.actions.args().add_all([ctx.attr.kind, folder.path, toolchain.strip_executable])
    arguments.add_all("--binaries", ctx.files.binaries).add_all("--libraries", libraries)
    arguments.add_all("--licences", ctx.files.licences)
    inputs = [libraries, toolchain.all_files, depset(ctx.files.binaries + ctx.files.licences)]
    _run(ctx, "tools.wheel.bundle", arguments, inputs, folder, "Bundle")
    return [DefaultInfo(files = depset([folder]), runfiles = ctx.runfiles([folder]))]

bundle = rule(
    doc = "Binaries with every library that they load, as a folder that works anywhere.",
    implementation = _bundle_impl,
    attrs = _tools(":bundle.py", ":elf.py") | {
        "binaries": attr.label_list(mandatory = True),
        "kind": attr.string(mandatory = True, values = ["extensions", "program"]),
        "licences": attr.label_list(allow_files = True, doc = "With the list of whose each library is."),
        "out": attr.string(mandatory = True),
        "_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
)

def _wheel_impl(ctx):
    # Its name holds the version, which only pyproject.toml knows.
    folder = ctx.actions.declare_directory(ctx.label.name)
    arguments = ctx.actions.args().add_all([folder.path, ctx.attr.distribution, ctx.file.project])
    arguments.add_all(ctx.files.srcs, expand_directories = False)
    inputs = depset(ctx.files.srcs + [ctx.file.project, ctx.file.readme])
    _run(ctx, "tools.wheel.pack", arguments, [inputs], folder, "Wheel")
    return [DefaultInfo(files = depset([folder]), runfiles = ctx.runfiles([folder]))]

wheel = rule(
    doc = "A folder that holds one wheel.",
    implementation = _wheel_impl,
    attrs = _tools(":pack.py") | {
        "distribution": attr.string(mandatory = True),
        "project": attr.label(mandatory = True, allow_single_file = True),
        "readme": attr.label(mandatory = True, allow_single_file = True),
        "srcs": attr.label_list(allow_files = True, doc = "Files and folders under python/."),
    },
)
