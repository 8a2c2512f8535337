"""Ties a test that runs kernels to the instruction set of the worker that runs it.

NETPARITY_WORKER lists the flags that /proc/cpuinfo must have and, after a minus, those that it must
lack. As part of the test's environment it is part of its cache key, and guard.cc enforces it.
"""

load("@netparity_host//:extensions.bzl", "HOST_EXTENSIONS")

# The flag that tells each from the one before it.
_MARKS = {"avx2": "avx2", "avx512": "avx512f", "avx512_bf16": "avx512_bf16", "amx": "amx_bf16"}

INSTRUCTION_SETS = _MARKS.keys()

HOST_FLAGS = " ".join(HOST_EXTENSIONS + ["-" + f for f in _MARKS.values() if f not in HOST_EXTENSIONS])

_TYPE = Label("//tools/workers:instruction_set_type")

def flags_of(instruction_set):
    """The value of NETPARITY_WORKER for a worker.

    Args:
      instruction_set: the widest that it has.

    Returns:
      The flags, as one string.
    """
    if instruction_set not in INSTRUCTION_SETS:
        fail("unknown instruction set {}; there are {}".format(instruction_set, ", ".join(INSTRUCTION_SETS)))
    count = INSTRUCTION_SETS.index(instruction_set) + 1
    return " ".join(_MARKS.values()[:count] + ["-" + flag for flag in _MARKS.values()[count:]])

def on_worker(instruction_set, attributes):
    """Gives a test's attributes, with those that hold it to its worker.

    Args:
      instruction_set: None for that of the first execution platform, on which other tests run.
      attributes: the test's own.

    Returns:
      A dictionary of attributes.
    """
    result = dict(attributes)
    if instruction_set:
        flags = flags_of(instruction_set)
        result["exec_compatible_with"] = result.get("exec_compatible_with", []) + [Label("//netparity/workers:has_" + instruction_set)]

        # Without such a worker, //... could not even be analysed.
        result["tags"] = depset(result.get("tags", []) + ["manual"]).to_list()
    else:
        flags = "$(WORKER_FLAGS)"
        result["toolchains"] = result.get("toolchains", []) + [Label("//tools/workers:current")]
    result["env"] = result.get("env", {}) | {"NETPARITY_WORKER": flags}
    return result

worker_flags = rule(
    implementation = lambda ctx: [platform_common.ToolchainInfo(flags = ctx.attr.flags)],
    attrs = {"flags": attr.string(mandatory = True)},
)

current_worker_flags = rule(
    implementation = lambda ctx: [platform_common.TemplateVariableInfo({"WORKER_FLAGS": ctx.toolchains[_TYPE].flags})],
    toolchains = [_TYPE],
)
