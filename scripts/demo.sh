#!/bin/bash
# Starts the daemon on a throwaway database, uploads MuMMI's STREAM runs, fits models and asks one for a prediction.
# On a terminal it then serves until Ctrl-C. Usage: scripts/demo.sh [BUILD-FOLDER [PORT]]
#
# The commands are written in single quotes so that they can be shown as they are run.
# shellcheck disable=SC2016
set -euo pipefail

build=$(realpath "${1:-build}")
cd "$(dirname "$0")/.."
# Settings meant for a real installation must not steer the demo towards its data.
unset "${!JOULEBOOK_@}"
export no_proxy=127.0.0.1

# Not under the checkout: root's PostgreSQL runs as another user, who may be unable to enter it.
folder=$(mktemp -d /tmp/joulebook-demo.XXXXXX)
chmod 755 "$folder"
daemon=

clean_up() {
    trap '' INT TERM HUP
    if [[ $daemon ]]; then
        kill "$daemon" 2>/dev/null || true
        wait "$daemon" || true
    fi
    rm -rf "$folder"
}
trap clean_up EXIT
trap 'exit 130' INT TERM HUP

# Fails if the daemon ends before it is ready.
start_daemon() {
    : >"$folder/log"
    "$build/joulebookd" serve --data-dir "$folder/data" --listen "$1" 2>>"$folder/log" &
    daemon=$!
    until grep -q ' is ready' "$folder/log"; do
        kill -0 "$daemon" 2>/dev/null || { daemon= && return 1; }
        sleep 0.05
    done
}

heading() {
    printf '\n== %s\n' "$1"
}

# Shows a command and runs it, keeping its output in $reply.
run() {
    printf '$ %s\n' "$1"
    reply=$(eval "$1") || { printf '%s\nThe demo failed at this command.\n' "$reply" >&2 && exit 1; }
}

fit() {
    local request="{\"name\": \"$1\", \"method\": \"$2\", \"select\": {\"application\": \"stream-mpi-fti\"}}"
    run "$curl \"\$API/models?wait=300\" -d '$request'"
    [[ $reply == *'"status":"done"'* ]] || { printf '%s\nThe fit did not finish.\n' "$reply" >&2 && exit 1; }
    printf '$ joulebook model %s\n' "$1"
    JOULEBOOK_URL=$address JOULEBOOK_TOKEN=$TOKEN "$build/joulebook" model "$1"
}

heading 'Starting joulebookd on a PostgreSQL of its own'
# The usual port if it is free, else any.
start_daemon "127.0.0.1:${2:-8470}" || start_daemon 127.0.0.1:0 || { cat "$folder/log" >&2 && exit 1; }
address=http://127.0.0.1:$(sed -n 's/.*listening on [^ ]*:\([0-9][0-9]*\).*/\1/p' "$folder/log")
API=$address/api/v1
TOKEN=$("$build/joulebookd" token --data-dir "$folder/data" --user demo --role admin)
curl='curl -sS --fail-with-body -H "Authorization: Bearer $TOKEN"'
printf '$ API=%s\n$ TOKEN=%s\n' "$API" "$TOKEN"

heading "Uploading MuMMI's 25 runs of STREAM"
run "$curl"' --data-binary @examples/mummi-stream.csv "$API/runs"'
echo "$reply"

heading "Fitting runtime and power by MuMMI's method"
fit stream-mummi mummi

heading 'Fitting them by the default method'
fit stream auto

heading 'Predicting run 1, with 90% intervals (measured: 129.7 s; system 323.7 W, CPU 246.8 W, memory 61.4 W)'
run "$curl"' "$API/models/stream/predict?run=1"'
echo "$reply"

if [[ -t 1 ]]; then
    heading 'Serving until Ctrl-C, which also discards the demo'\''s data'
    printf 'Web page: %s/#token=%s\nToken:    %s\n' "$address" "$TOKEN" "$TOKEN"
    trap 'exit 0' INT
    wait "$daemon"
fi
