#!/bin/sh
# Says which tests were skipped for lack of a program, and what to install.

# needs TESTS PACKAGES PROGRAM...
needs() {
	tests=$1 packages=$2
	shift 2
	for program; do
		if ! command -v "$program" >/dev/null; then
			echo "LEFT OUT: $tests, for lack of $program. On Debian: apt-get install $packages"
			return
		fi
	done
}

needs "every test on real Kafka" "openjdk-17-jdk-headless maven" java mvn
needs "the tests with librdkafka consumers" kcat kcat
needs "the test with aiokafka consumers" python3-pip python3 pip3
needs "the Kerberos tests" "krb5-kdc krb5-admin-server krb5-user" krb5kdc kadmin.local kinit
needs "the tests with key stores made by openssl" openssl openssl
needs "the tests through a SOCKS proxy" "microsocks libnss-wrapper" microsocks
needs "the tests in a terminal" "tmux zsh fish bash-completion" tmux zsh fish
needs "the test of installing from a clone" git git
