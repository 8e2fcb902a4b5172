# One real broker serves the whole suite. The first file that needs it starts it: see kafka.bash.

setup_suite() {
    export SUITE_KAFKA_DIR=$BATS_SUITE_TMPDIR/kafka
}

teardown_suite() {
    CL_KAFKA_DIR=$SUITE_KAFKA_DIR "$(dirname "${BASH_SOURCE[0]}")/../scripts/kafka" stop
}
