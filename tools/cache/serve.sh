#!/usr/bin/env bash
# Serves FOLDER as a Bazel HTTP cache on loopback, until it is stopped. It checks no one and
# evicts nothing.
set -euo pipefail

if (($# < 1 || $# > 2)); then
  echo "usage: $0 FOLDER [PORT]" >&2
  exit 2
fi
# conda-forge's build has no WebDAV.
nginx=$(PATH=$PATH:/usr/sbin type -P nginx) || {
  echo "$0: there is no nginx; install Debian's nginx-light" >&2
  exit 2
}
mkdir -p "$1"/{entries,unfinished}
folder=$(cd "$1" && pwd)
port=${2:-8080}

cat >"$folder/nginx.conf" <<EOF
daemon off;
$( ((EUID != 0)) || echo "user root;")
pid nginx.pid;
events {}
http {
  access_log access.log;
  client_body_temp_path unfinished;
  $(printf '%s_temp_path unfinished; ' fastcgi proxy scgi uwsgi)
  server {
    listen 127.0.0.1:$port;
    root entries;
    dav_methods PUT;
    create_full_put_path on;
    client_max_body_size 0;
    log_not_found off;
    sendfile on;
  }
}
EOF
echo "--remote_cache=http://127.0.0.1:$port"
exec "$nginx" -e stderr -p "$folder" -c nginx.conf
