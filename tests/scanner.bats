#!/usr/bin/env bats

load helpers

@test "the scanner's vector path, its portable path and cJSON agree" {
    try "$BUILD/tests/scanner_check" "${CL_TEST_SEED:-1}" "$((300 * ${CL_TEST_EFFORT:-1}))"
    assert_exit 0
    [[ $output =~ ^[0-9]{5,}\ valid\ and\ [0-9]{4,}\ invalid\ lines$ ]]
}
