exports_files([
    "pack.sh",
    "package_test.sh",
])
