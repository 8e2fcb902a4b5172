# A real broker, for `load kafka` after `load helpers`. Its address is in $CL_BROKERS, and each test
# has the names of two topics of its own, $IN and $OUT. Set CL_TEST_BROKER to use one that is running.

setup_broker() {
    CL_BROKERS=${CL_TEST_BROKER:-$(CL_KAFKA_DIR=$SUITE_KAFKA_DIR "$ROOT/scripts/kafka" start)}
    export CL_BROKERS
}

setup_file() {
    setup_broker
}

# shellcheck disable=SC2034 # the tests use the names
setup() {
    common_setup
    IN=in-$BATS_SUITE_TEST_NUMBER-$SRANDOM
    OUT=out-$BATS_SUITE_TEST_NUMBER-$SRANDOM
}

teardown() {
    end_background
}

admin() {
    "$BUILD/tests/kafka_admin" "$CL_BROKERS" "$@"
}

# kcat says which file of settings it reads, even when told to be quiet.
outside_client() {
    kcat -F /dev/null -q -b "$CL_BROKERS" "$@" 2> >(grep -v '^% Reading configuration' >&2)
}

# has_partitions TOPIC COUNT: whether that many partitions answer.
has_partitions() {
    outside_client -Q -t "$1:$(($2 - 1)):-1" 2>/dev/null | grep -q 'offset [0-9]'
}

# topic NAME [PARTITIONS [SETTING VALUE]]
topic() {
    admin create "$1" "${2:-1}" "${@:3}"
    wait_until has_partitions "$1" "${2:-1}"
}

# produce TOPIC [KCAT_OPTION...]: a message for each line of standard input.
produce() {
    outside_client -P -X enable.idempotence=true -t "$@"
}

# consume TOPIC [KCAT_OPTION...]: prints every message.
consume() {
    outside_client -C -e -Z -X fetch.wait.max.ms=10 -t "$@"
}

# has_messages TOPIC COUNT
has_messages() {
    (($(consume "$1" | wc -l) >= $2))
}

# has_uncommitted COUNT: whether $OUT has that many messages, in open transactions too.
has_uncommitted() {
    (($(consume "$OUT" -X isolation.level=read_uncommitted | wc -l) >= $1))
}

# ends_at TOPIC OFFSET: whether a reader of committed data finds the end of partition 0 there.
ends_at() {
    [[ $(outside_client -Q -t "$1:0:-1") == *" offset $2" ]]
}

# is_connected FILE: whether a cl-read with `-X debug=fetch 2>FILE` has chosen where to start.
is_connected() {
    grep -qs 'FETCH: .*Fetch topic' "$1"
}
