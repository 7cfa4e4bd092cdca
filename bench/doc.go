// Package bench compares kgroups with other consumer-group tools. It runs on
// Linux only, and consists of tests because it starts its clusters as tests do.
//
// Plain "go test" checks request and trip counts, and measures no time. The
// benchmark runs only through run.sh, which "run.sh -h" describes.
package bench
