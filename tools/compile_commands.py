"""Writes compile_commands.json for clangd and editors: tools/bazel run //tools:compile_commands"""

import json
import os
import subprocess
from pathlib import Path

_GCC_ONLY = ("-fno-canonical-system-headers", "-frandom-seed", "-fvect-cost-model", "-W")


def _bazel(*arguments: str) -> str:
    command = ["tools/bazel", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def main() -> None:
    os.chdir(os.environ["BUILD_WORKSPACE_DIRECTORY"])
    # Editors need the generated headers.
    _bazel("build", *_bazel("query", "attr(tags, generated, //...)").split())
    external = Path(_bazel("info", "output_base")) / "external"
    [gcc] = external.glob("netparity_cc/env/lib/gcc/*/*/crtbegin.o")
    for_clang = [f"--target={gcc.parent.parent.name}", f"--gcc-install-dir={gcc.parent}"]
    query = _bazel("aquery", "mnemonic(CppCompile, kind(cc_, //...))", "--output=jsonproto")
    commands = {}
    for action in json.loads(query)["actions"]:
        arguments = [
            # The execution root links only those repositories that the last build used.
            word if word.startswith("bazel-out/") else word.replace("external/", f"{external}/")
            for word in action["arguments"]
            if not word.startswith(_GCC_ONLY)
        ]
        source = arguments[arguments.index("-c") + 1]
        commands[source] = {
            "directory": str(Path.cwd()),
            "file": source,
            "arguments": arguments + for_clang,
        }
    unfinished = Path(".compile_commands.json")
    unfinished.write_text(json.dumps(list(commands.values()), indent=1))
    unfinished.replace("compile_commands.json")
    print(f"compile_commands.json lists {len(commands)} files")


if __name__ == "__main__":
    main()
