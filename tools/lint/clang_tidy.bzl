"""clang-tidy as one cached action for each source file, so that it sees only what changed."""

_ENV = "external/netparity_cc/env"
_TRIPLE = "x86_64-conda-linux-gnu"

def _compiler_flags(context, copts):
    return (
        [
            "-std=c++20",
            "--target=" + _TRIPLE,
            "--sysroot={}/{}/sysroot".format(_ENV, _TRIPLE),
            "--gcc-install-dir={}/lib/gcc/{}/15.3.0".format(_ENV, _TRIPLE),
        ] +
        [flag for flag in copts if flag == "-fopenmp"] +
        ["-D" + define for define in context.defines.to_list()] +
        ["-iquote" + path for path in context.quote_includes.to_list()] +
        ["-isystem" + path for path in context.system_includes.to_list()]
    )

def _clang_tidy_impl(target, ctx):
    if CcInfo not in target or "generated" in ctx.rule.attr.tags or "linted-elsewhere" in ctx.rule.attr.tags:
        return []
    private_deps = getattr(ctx.rule.attr, "implementation_deps", [])
    context = cc_common.merge_compilation_contexts(
        compilation_contexts = [t[CcInfo].compilation_context for t in [target] + private_deps],
    )
    stamps = []
    for source in getattr(ctx.rule.files, "srcs", []):
        if source.extension != "cc":
            continue
        stamp = ctx.actions.declare_file("{}.{}.tidy".format(ctx.label.name, source.short_path))
        ctx.actions.run_shell(
            inputs = depset(
                ctx.rule.files.srcs + ctx.files._inputs,
                transitive = [context.headers],
            ),
            outputs = [stamp],
            tools = [ctx.file._clang_tidy],
            command = 'stamp=$1; shift; "$@" >"$stamp" 2>&1 || { cat "$stamp"; exit 1; }',
            arguments = [stamp.path, ctx.file._clang_tidy.path, "--quiet", source.path, "--"] +
                        _compiler_flags(context, ctx.rule.attr.copts),
            # Its own libraries are not declared.
            execution_requirements = {"no-remote-exec": ""},
            mnemonic = "ClangTidy",
            progress_message = "Linting " + source.short_path,
        )
        stamps.append(stamp)
    return [OutputGroupInfo(clang_tidy = depset(stamps))]

clang_tidy = aspect(
    implementation = _clang_tidy_impl,
    attrs = {
        "_clang_tidy": attr.label(
            default = "@netparity_lint//:env/bin/clang-tidy",
            allow_single_file = True,
        ),
        "_inputs": attr.label_list(
            default = [
                "//:.clang-tidy",
                "@netparity_cc//:system_headers",
                "@netparity_lint//:clang_headers",
            ],
            allow_files = True,
        ),
    },
)
