"""Scripts as tests and programs."""

load("@rules_shell//shell:sh_binary.bzl", _sh_binary = "sh_binary")
load("@rules_shell//shell:sh_test.bzl", _sh_test = "sh_test")
load("//tools/workers:workers.bzl", "on_worker")

sh_binary = _sh_binary
sh_test = _sh_test

def kernel_sh_test(name, data = [], env = {}, instruction_set = None, **kwargs):
    """A script whose result depends on the processor. It must first run "$NETPARITY_CHECK_WORKER"."""
    guard = Label("//tools/workers:check_worker")
    kwargs["env"] = env | {"NETPARITY_CHECK_WORKER": "$(rootpath {})".format(guard)}
    sh_test(name = name, data = data + [guard], **on_worker(instruction_set, kwargs))
