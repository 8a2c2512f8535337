"""Rules that put your own models, passes and backends under netparity's checks."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//tools/build:cc.bzl", "TEST_ENV", "kernel_cc_test")
load("//tools/build:shell.bzl", "kernel_sh_test")
load("//tools/runners:tools.bzl", "TOOLS")

_BACKENDS = {
    "libtorch": [],
    "nnpack": [Label("//netparity:nnpack")],
    "onednn": [Label("//netparity:onednn")],
}

def _plugins_impl(ctx):
    for plugin in ctx.attr.plugins:
        for entry in plugin[CcInfo].linking_context.linker_inputs.to_list():
            if entry.owner == plugin.label and any([not lib.alwayslink for lib in entry.libraries]):
                fail("{} would not be linked: make it a netparity_plugin".format(plugin.label))
    return [cc_common.merge_cc_infos(cc_infos = [plugin[CcInfo] for plugin in ctx.attr.plugins])]

# Nothing calls into a plugin. If the linker dropped one, its tests would pass without it.
_plugins = rule(implementation = _plugins_impl, attrs = {"plugins": attr.label_list(providers = [CcInfo])})

def _link(name, backends, plugins, **kwargs):
    """Gives the deps that register those. A backend that is not ours comes from a plugin."""
    _plugins(name = name + "_plugins", plugins = plugins, visibility = ["//visibility:private"], **kwargs)
    return [name + "_plugins"] + [dep for backend in backends for dep in _BACKENDS.get(backend, [])]

def netparity_plugin(name, deps = [], **kwargs):
    """A cc_library that registers passes or backends, and may include "netparity/plugin.h"."""
    cc_library(name = name, deps = deps + [Label("//netparity:plugin")], alwayslink = True, **kwargs)

def netparity_binary(name, backends = _BACKENDS.keys(), plugins = [], testonly = False, tags = [], **kwargs):
    """The netparity command, with plugins."""
    deps = _link(name, backends, plugins, testonly = testonly, tags = tags)
    cc_binary(name = name, deps = deps + [Label("//netparity:internal_command")], testonly = testonly, tags = tags, **kwargs)

def _test_for_each_backend(name, args, data, backends, plugins, binaries_of = None, instruction_sets = [], tags = [], env = {}, **kwargs):
    if not backends:
        fail("{}: name at least one backend".format(name))
    for backend in backends:
        test = "{}_{}".format(name, backend)
        command = "{}_{}_command".format(binaries_of or name, backend)
        if not binaries_of:
            netparity_binary(name = command, backends = [backend], plugins = plugins, testonly = True, tags = ["manual"])
        for instruction_set in [None] + instruction_sets:
            kernel_sh_test(
                name = test + ("_on_" + instruction_set if instruction_set else ""),
                srcs = [Label("//netparity:run_test.sh")],
                args = ["$(rootpath {})".format(command)] + args + ["--backend", backend],
                data = depset(data).to_list() + [command],
                env = TEST_ENV | env,
                instruction_set = instruction_set,
                tags = tags + [backend],
                **kwargs
            )
    if instruction_sets:
        native.test_suite(
            name = name + "_on_workers",
            tests = ["{}_{}_on_{}".format(name, backend, each) for backend in backends for each in instruction_sets],
            tags = ["manual"],
            visibility = kwargs.get("visibility"),
        )
    native.test_suite(
        name = name,
        tests = ["{}_{}".format(name, backend) for backend in backends],
        tags = ["manual"] if "manual" in tags else [],
        visibility = kwargs.get("visibility"),
    )

def _command(name, optimizer_cmd, tool):
    """Gives the flags and the files for another optimiser or runtime."""
    if optimizer_cmd and tool:
        fail("{}: give either optimizer_cmd or tool".format(name))
    if optimizer_cmd:
        return ["--optimizer-cmd", "'{}'".format(optimizer_cmd.replace("'", "'\\''"))], []
    if not tool:
        return [], []
    if tool not in TOOLS:
        fail("{}: there is no tool {}; there are {}".format(name, tool, ", ".join(TOOLS)))
    files = [
        Label("//tools/runners:pinned.sh"),
        Label("@netparity_pytest//:env/bin/python3.11"),
        Label("@netparity_optimizers//:requirements.txt"),
        Label("//tools/runners:warm.py"),
        Label("//tools/runners:{}.py".format(tool)),
    ]
    line = " ".join(["$(rootpath {})".format(file) for file in files])
    files += [Label("@netparity_pytest//:files"), Label("@netparity_optimizers//:files")]
    files = [str(file) for file in files]
    if tool.startswith("run_"):
        return ["--candidate-cmd", "'%s {model} {inputs} {outputs}'" % line], files
    return ["--optimizer-cmd", "'%s {model} {optimized}'" % line], files

def netparity_test(name, model, backends = ["onednn"], candidate = None, init = None, inputs = None, data = [], plugins = [], args = [], assumptions = None, optimizer_cmd = None, tool = None, **kwargs):
    """`netparity check`, as the tests <name>_<backend>, each tagged with its backend, and the suite <name>.

    Args:
      name: the suite's name.
      model: an ONNX file, a Caffe2 predict net or a graph in text.
      backends: ours, or those of the plugins.
      candidate: another version of the model, to check in place of the rewrite.
      init: a Caffe2 init net.
      inputs: an .npz or .npy file, or a Caffe2 net of fills.
      data: more files, such as the model's external data.
      plugins: netparity_plugin targets.
      args: more flags.
      assumptions: a file of assumptions and accepted findings.
      optimizer_cmd: another optimiser, to check in place of the rewrite.
      tool: a script of ours that runs another optimiser or runtime, at the version that we pin.
      **kwargs: passed to each test.
    """
    if (kwargs.get("shard_count") or 1) > 1:
        fail("{}: one check cannot be split, so leave shard_count out".format(name))
    words, files = _command(name, optimizer_cmd, tool)
    words = ["check"] + words
    for flags, file in [([], model), ([], candidate), (["--init"], init), (["--inputs"], inputs), (["--assumptions"], assumptions)]:
        if file:
            words += flags + ["$(rootpath {})".format(file)]
            files.append(file)
    _test_for_each_backend(name, words + args, files + data, backends, plugins, **kwargs)

def netparity_models_test(name, models, tags = [], **kwargs):
    """A netparity_test for each of the files, and the suite <name>. Their logs lie under <name>/.

    Args:
      name: the suite's name.
      models: the files.
      tags: for each test.
      **kwargs: passed to each netparity_test.
    """
    if not models:
        fail("{}: name at least one model".format(name))
    tests = ["{}/{}".format(name, str(model).lstrip("@/:").replace("//", "/").replace(":", "/")) for model in models]
    for test, model in zip(tests, models):
        netparity_test(name = test, model = model, tags = tags, binaries_of = None if test == tests[0] else tests[0], **kwargs)
    native.test_suite(
        name = name,
        tests = ["{}_{}".format(test, backend) for test in tests for backend in kwargs.get("backends", ["onednn"])],
        tags = ["manual"] if "manual" in tags else [],
        visibility = kwargs.get("visibility"),
    )

def netparity_fuzz_test(name, backends = ["onednn"], plugins = [], count = 1000, args = [], data = [], optimizer_cmd = None, tool = None, known = [], fails_on_findings = True, env = {}, **kwargs):
    """`netparity fuzz` on `count` generated graphs, as a test for each backend. Shards split them.

    Args:
      name: the suite's name.
      backends: ours, or those of the plugins.
      plugins: netparity_plugin targets.
      count: how many graphs.
      args: more flags.
      data: more files, such as the optimiser.
      optimizer_cmd: another optimiser, which makes it a hunt.
      tool: a script of ours that runs another optimiser or runtime, which does too.
      known: the hunt.json files of earlier hunts, whose findings do not count.
      fails_on_findings: if not, a shard passes once it is done, and so is cached with its findings.
      env: more of the environment.
      **kwargs: passed to each test.
    """
    words, files = _command(name, optimizer_cmd, tool)
    for file in known:
        words += ["--known", "$(rootpath {})".format(file)]
    env = env | ({} if fails_on_findings else {"NETPARITY_FINDINGS_PASS": "1"})
    _test_for_each_backend(name, ["fuzz", "--count", str(count)] + words + args, files + known + data, backends, plugins, env = env, **kwargs)

def netparity_cc_test(name, backends = ["onednn"], plugins = [], deps = [], data = [], env = {}, **kwargs):
    """A GoogleTest binary that may include "netparity/testing.h". Its result is keyed by processor."""
    linked = _link(name, backends, plugins, testonly = True, tags = ["manual"])
    kernel_cc_test(
        name = name,
        data = data,
        env = env,
        linkstatic = True,
        deps = deps + linked + [Label("//netparity:testing"), Label("//netparity:internal_test_main")],
        **kwargs
    )
