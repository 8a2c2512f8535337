#!/usr/bin/env bash
# pack.sh ARCHIVE FILE...: the files are the command, its libraries, its manual, the licences of all
# packages, and libraries.txt, which says whose each library is.
set -euo pipefail

archive=$1
shift
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
top=$staging/netparity
mkdir -p "$top"/{bin,lib,docs,licences} "$staging/all"
for file in "$@"; do
  name=${file##*/}
  case $file in
    *.so | *.so.*) place=$top/lib/$name ;;
    */licences/* | */libraries.txt) place=$staging/all/$name ;;
    *README.md) place=$top/$name ;;
    *.md) place=$top/docs/$name ;;
    *) place=$top/bin/netparity ;;
  esac
  ln -sf "$PWD/$file" "$place"
done

# These leave their code in the command, and no library beside it.
packages=(cli11 indicators libhwy nlohmann_json onnx)
for library in "$top"/lib/*; do
  owner=$(awk -v name="${library##*/}" '$1 == name {print $2; exit}' "$staging/all/libraries.txt")
  packages+=("${owner:?no package owns ${library##*/}}")
done
for package in "${packages[@]}"; do cp -f "$staging/all/$package.txt" "$top/licences/"; done

# libgomp and libomp are one file, which tar keeps so. Two would each start threads of their own.
# A remote worker has been given two copies.
ln -sf libomp.so "$top/lib/libgomp.so.1"
tar --create --dereference --sort=name --mtime=@946684800 --owner=0 --group=0 --numeric-owner \
  --mode=u+w,go=rX --directory="$staging" netparity | gzip -1 --no-name >"$archive"
