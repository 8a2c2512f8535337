exports_files(["python.sh"])
