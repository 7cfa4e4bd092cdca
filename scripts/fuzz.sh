#!/bin/sh
# Runs every fuzz target for FUZZTIME (default 2m). Go keeps a failing input
# under the package's testdata/fuzz, where it is a regression case once committed.
set -eu
cd "$(dirname "$0")/.."

listing=$(go test -list '^Fuzz' ./...) || {
	echo "$listing" >&2
	exit 1
}
# A package's targets come before its "ok" line.
targets=$(echo "$listing" | awk '/^Fuzz/ { names[n++] = $1 } /^ok/ { while (n > 0) print $2 ":" names[--n] }')

failed=
for target in ${targets:?no fuzz target was found}; do
	echo "== $target"
	go test -run '^$' -fuzz "^${target#*:}\$" -fuzztime "${FUZZTIME:-2m}" "${target%:*}" || failed="$failed $target"
done
if [ -n "$failed" ]; then
	echo "FAILED:$failed" >&2
	exit 1
fi
