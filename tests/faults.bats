#!/usr/bin/env bats
# Bad records and dead stages: a clear error or the right result, and never a silent loss.

load helpers
load live

@test "bad JSON stops a tool after the records before it, and names its place" {
    lines '{"v":1}' >first
    given '{"v":2}' '' '{"v":3,}' '{"v":4}'
    try cl-filter -s v first in
    assert_output '{"v":1}' '{"v":2}' '!failed cl-filter'
    assert_exit 1 'cl-filter: in:3: invalid JSON at column 8: expected a name in double quotes; JSON allows no comma before a closing bracket'
}

@test "line numbers stay right across reads and threads" {
    { cl-gen clicks -n 30000 && echo '{"price":"abc"}' && cl-gen clicks -n 30000; } >in
    try cl-agg -s 'sum(price)' --final --threads 4 in
    assert_output '!failed cl-agg'
    assert_exit 1 'cl-agg: in:30001: price is "abc", not a number'
}

@test "--rejects appends each bad record with its place and reason, and the run goes on" {
    echo '"from an earlier run"' >bad
    given '{"v":1}' '{"v":' '+I {"v":"abc"}' '{"v":2}'
    try cl-agg -s 'sum(v) as s' --final --rejects bad in
    assert_output '{"s":3}'
    assert_exit 0 'cl-agg: 2 bad records went to bad'
    try cat bad
    assert_prints '"from an earlier run"' \
        '{"tool":"cl-agg","place":"in:2","reason":"invalid JSON at column 6: expected a value","record":"{\"v\":"}' \
        '{"tool":"cl-agg","place":"in:3","reason":"v is \"abc\", not a number","record":"+I\t{\"v\":\"abc\"}"}'
}

@test "--rejects keeps the bytes of a record that is not UTF-8" {
    printf '{"\xE9":1}\n' >in
    cl-filter -w true --rejects bad in
    assert_equal "$(jq -r .hex bad)" 7b22e9223a317d
}

@test "a rejects file that cannot be written is a failure" {
    given 'nonsense' '{"v":1}'
    try cl-agg -s 'sum(v)' --final --rejects /dev/full in
    assert_output '!failed cl-agg'
    assert_exit 1 'cl-agg: cannot write /dev/full: No space left on device'
}

@test "the halves of a pair are judged apart, and a good half applies alone" {
    given '+I {"v":1}' '-U {"v":1}' '+U {"v":"x"}' '-U {"v":"x"}' '+U {"v":2}'
    try cl-agg -s 'sum(v) as s' --rejects bad in
    assert_output '+I {"s":1}' '-D {"s":1}' '+I {"s":2}'
    assert_exit 0 'cl-agg: 2 bad records went to bad'
}

@test "a run that stops in a pair does not show its first half" {
    given '+I {"v":1}' '-U {"v":1}' '+U {"v":"x"}'
    try cl-agg -s 'sum(v) as s' in
    assert_output '+I {"s":1}' '!failed cl-agg'
}

# refuses_retraction: each stateful stage refuses line 2 of `in`, or skips it with --rejects.
refuses_retraction() {
    local stage
    for stage in "cl-agg -k k -s 'count(*)'" 'cl-topn -k k -o k -n 2' 'cl-dedup -k k'; do
        try pipeline "$stage in"
        assert_exit 1 "${stage%% *}: in:2: this retraction matches no earlier +I or +U row"
        try pipeline "$stage --rejects bad in"
        assert_output "$(sed 2d in | pipeline "$stage")"
        assert_exit 0 "${stage%% *}: 1 bad record went to bad"
    done
}

@test "a retraction that matches nothing is a bad record" {
    given '+I {"k":1}' '-D {"k":2}' '+I {"k":2}'
    refuses_retraction
}

@test "a retraction cannot match a fact" {
    given '{"k":1}' '-D {"k":1}'
    refuses_retraction
}

@test "when the old half of a pair matches nothing, the new half is an insert" {
    given '+I {"k":1}' '-U {"k":2}' '+U {"k":3}'
    refuses_retraction
}

@test "a pair that changes nothing must still match a row" {
    given '+I {"k":1}' '-U {"k":2}' '+U {"k":2}'
    refuses_retraction
}

@test "after a failure, later stages print no --final result and exit with 1" {
    given '{"v":1}' 'nonsense'
    try bash -c "cl-filter -s v in 2>/dev/null | cl-topn -n 1 --final 2>topn | cl-dedup --final 2>dedup |
        cl-agg -s 'count(*)' --final; echo \${PIPESTATUS[*]}"
    assert_output '!failed cl-filter' '1 1 1 1'
    assert_exit 0 'cl-agg: the input is incomplete, because cl-filter failed'
}

@test "kill -9 of a stage does not look like the end of the data" {
    live_start "sh -c 'echo \$\$ >pid; exec cl-filter -s v' | tee between | cl-agg -s 'sum(v)' --final"
    live_send '{"v":1}'
    wait_until has_lines between 1
    kill -9 "$(<pid)"
    live_wait
    assert_output '!failed cl-filter'
    assert_exit 1 'cl-agg: the input is incomplete, because cl-filter failed'
}

@test "kill -9 in the middle of a write leaves no half line to reject or count" {
    mkfifo between
    cl-gen clicks >between 3>&- &
    local writer=$!
    exec {reader}<between
    read -r -u "$reader"
    kill -9 "$writer"
    try cl-agg -s 'count(*)' --final --rejects bad <&"$reader"
    assert_equal "$status $(<bad)" '1 '
    [[ $output == '!failed'* && $output != *'{'* ]]
}

@test "a file that reaches its size limit is a failure, not a shorter result" {
    try pipeline 'ulimit -f 8; cl-gen clicks -n 1000 | cl-filter -w true >out'
    assert_exit 1 'cl-filter: cannot write standard output: File too large'
}

# bats test_tags=release-only
@test "running out of memory is a failure that later stages hear of" {
    try pipeline "cl-gen clicks | (ulimit -v 150000; cl-dedup -k user_id,ts --final --threads 1) |
        cl-agg -s 'count(*)' --final"
    assert_output '!failed cl-dedup'
    assert_exit 1 'cl-dedup: out of memory' 'cl-agg: the input is incomplete, because cl-dedup failed'
}
