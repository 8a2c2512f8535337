load("//tools/workers:workers.bzl", "INSTRUCTION_SETS")

# Execution platforms for remote workers, and the constraints for platforms of your own.
package(default_visibility = ["//visibility:public"])

constraint_setting(name = "instruction_set")

[
    (
        constraint_value(
            name = "has_" + name,
            constraint_setting = ":instruction_set",
        ),
        platform(
            name = name,
            constraint_values = [
                "@platforms//cpu:x86_64",
                "@platforms//os:linux",
                ":has_" + name,
            ],
            exec_properties = {"instruction-set": name},
        ),
    )
    for name in INSTRUCTION_SETS
]
