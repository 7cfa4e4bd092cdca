#!/bin/sh
# Runs the tests that use real Kafka on each release in KAFKA_VERSIONS.
# Arguments go to go test, for example -run or -v.
set -u
cd "$(dirname "$0")/.." || exit 1

status=0 summary=
for version in ${KAFKA_VERSIONS:-2.4.0 3.6.1 3.9.2 4.0.2 4.2.2 4.4.0}; do
	echo "== Kafka $version"
	packages="./cmd/kgroups ./test/cluster ./test/secure ./test/compat" note=
	case $version in
	2.* | 3.*) packages="./cmd/kgroups ./test/cluster" note=" (test/secure needs 4.x)" ;;
	esac
	preview=true
	case $version in
	3.9.*) preview="env CI=true KAFKA_VERSION=$version KAFKA_PREVIEW=1 go test -count=1 ./cmd/kgroups -run TestSurvivorsTakeOver" ;;
	esac
	# CI=true makes a missing program a failure: a release that was skipped has not passed.
	# One package runs at a time, since each starts brokers of its own.
	# shellcheck disable=SC2086
	if CI=true KAFKA_VERSION=$version go test -count=1 -p 1 -timeout 30m $packages "$@" && $preview; then
		summary="$summary
Kafka $version: passed$note"
	else
		status=1 summary="$summary
Kafka $version: FAILED"
	fi
done
echo "$summary"
exit $status
