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

# Clang records absolute paths, and this one holds in every sandbox.
_SANDBOX_ENV = {"PWD": "/proc/self/cwd"}

def _precompiled_headers_impl(ctx):
    context = cc_common.merge_compilation_contexts(
        compilation_contexts = [dep[CcInfo].compilation_context for dep in ctx.attr.deps],
    )
    source = ctx.actions.declare_file(ctx.label.name + ".h")
    ctx.actions.write(source, "".join(["#include <{}>\n".format(name) for name in ctx.attr.headers]))
    result = ctx.actions.declare_file(ctx.label.name + ".pch")
    headers = depset([source] + ctx.files._system_headers, transitive = [context.headers])
    ctx.actions.run(
        inputs = headers,
        outputs = [result],
        executable = ctx.file._clang,
        arguments = ["--no-default-config", "-xc++-header", "-fpch-instantiate-templates"] +
                    ["-Xclang", "-fno-pch-timestamp", source.path, "-o", result.path] +
                    _compiler_flags(context, []),
        env = _SANDBOX_ENV,
        execution_requirements = {"no-remote-exec": ""},
    )
    return [DefaultInfo(files = depset([result])), OutputGroupInfo(headers = headers)]

precompiled_headers = rule(
    doc = "Most files include these, and clang-tidy would spend a quarter of its time parsing them.",
    implementation = _precompiled_headers_impl,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "headers": attr.string_list(),
        "_clang": attr.label(default = "@netparity_lint//:env/bin/clang-22", allow_single_file = True),
        "_system_headers": attr.label_list(default = ["@netparity_cc//:system_headers", "@netparity_lint//:clang_headers"]),
    },
)

def _clang_tidy_impl(target, ctx):
    if CcInfo not in target or "generated" in ctx.rule.attr.tags or "linted-elsewhere" in ctx.rule.attr.tags:
        return []
    private_deps = getattr(ctx.rule.attr, "implementation_deps", [])
    context = cc_common.merge_compilation_contexts(
        compilation_contexts = [t[CcInfo].compilation_context for t in [target] + private_deps],
    )
    usual = ctx.attr._for_tests if ctx.rule.attr.testonly else ctx.attr._for_libraries
    precompiled = usual[DefaultInfo].files.to_list()[0]

    # OpenMP is another dialect.
    flags = [] if "-fopenmp" in getattr(ctx.rule.attr, "copts", []) else ["-include-pch", precompiled.path]
    stamps = []
    for source in getattr(ctx.rule.files, "srcs", []):
        if source.extension != "cc":
            continue
        stamp = ctx.actions.declare_file("{}.{}.tidy".format(ctx.label.name, source.short_path))
        ctx.actions.run_shell(
            inputs = depset(
                ctx.rule.files.srcs + [ctx.file._config, precompiled],
                transitive = [context.headers, usual[OutputGroupInfo].headers],
            ),
            outputs = [stamp],
            tools = [ctx.file._clang_tidy],
            command = 'stamp=$1; shift; "$@" >"$stamp" 2>&1 || { cat "$stamp"; exit 1; }',
            arguments = [stamp.path, ctx.file._clang_tidy.path, "--quiet", source.path, "--"] +
                        _compiler_flags(context, ctx.rule.attr.copts) + flags,
            env = _SANDBOX_ENV,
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
        "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
        "_for_libraries": attr.label(default = ":library_headers"),
        "_for_tests": attr.label(default = ":test_headers"),
    },
)
