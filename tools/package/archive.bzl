"""A binary with every shared library that it loads, as an archive."""

def _relocatable_archive_impl(ctx):
    files = depset(ctx.files.extras, transitive = [ctx.attr.binary[DefaultInfo].default_runfiles.files])
    ctx.actions.run(
        executable = ctx.file._pack,
        arguments = [ctx.actions.args().add(ctx.outputs.out).add_all(files)],
        inputs = files,
        outputs = [ctx.outputs.out],
        mnemonic = "Package",
        use_default_shell_env = True,
    )

relocatable_archive = rule(
    implementation = _relocatable_archive_impl,
    attrs = {
        "binary": attr.label(mandatory = True, doc = "It must look for its libraries in ../lib."),
        "extras": attr.label_list(allow_files = True, doc = "See pack.sh."),
        "out": attr.output(mandatory = True),
        "_pack": attr.label(default = ":pack.sh", allow_single_file = True),
    },
)
