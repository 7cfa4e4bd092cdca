#!/bin/sh
# Runs the benchmark. The report goes to stdout as Markdown, progress to stderr.
# "bench/run.sh -h" lists the flags.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
(cd "$(dirname "$0")" && go test -c -o "$work/bench" .)

case ${1-} in
-h | -help | --help)
	echo "Usage: bench/run.sh [flags]"
	"$work/bench" -h 2>&1 | awk '/^  -/ { ours = $1 !~ /^-(test\.|report$)/ } ours'
	exit
	;;
esac

status=0
TMPDIR=$work "$work/bench" -test.run '^TestBenchmark$' -report "$work/report.md" "$@" >&2 || status=$?
[ ! -f "$work/report.md" ] || cat "$work/report.md"
exit $status
