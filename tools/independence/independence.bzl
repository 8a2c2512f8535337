"""A test of the build graph."""

load("//tools/build:shell.bzl", "sh_test")

def independence_test(name, subject, forbidden, found_in):
    """Fails if a target depends on certain others, however indirectly.

    Args:
      name: the test's name.
      subject: the target.
      forbidden: a regular expression for the labels that it must do without.
      found_in: a target that does have such a dependency, which shows that the expression works.
    """
    lists = {name + ".subject": subject, name + ".found_in": found_in}
    for query, target in lists.items():
        native.genquery(
            name = query,
            testonly = True,
            expression = "deps({})".format(target),
            scope = [target],
        )
    sh_test(
        name = name,
        size = "small",
        srcs = ["independence_test.sh"],
        args = ["'{}'".format(forbidden)] + ["$(rootpath {})".format(query) for query in lists],
        data = lists.keys(),
    )
