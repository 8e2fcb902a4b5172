#!/usr/bin/env bats
# Files as people save them give the same result as clean ones, or a message that names the cause.

load helpers

# is_explained LINE CAUSE: both ways of reading a file refuse the line, and end with that cause.
is_explained() {
    local stderr
    given "$1"
    try cl-filter -w true in
    assert_equal "${status?} ${stderr##*; }" "1 $2"
    try cl-read in
    assert_equal "${status?} ${stderr##*; }" "1 $2"
}

@test "what other languages write for JSON is named" {
    is_explained '{"v":NaN}' 'JSON has no NaN or Infinity, so write null or a string'
    is_explained '{"v":-Infinity}' 'JSON has no NaN or Infinity, so write null or a string'
    is_explained '{"v":None}' 'JSON spells these null, true and false'
    is_explained "{'v':1}" 'JSON puts text in straight double quotes'
    is_explained '{"v":[1, ]}' 'JSON allows no comma before a closing bracket'
    is_explained '// orders' 'JSON has no comments'
    is_explained '```json' 'this is a Markdown code fence'
}

@test "a script runs with a byte-order mark and any line ends" {
    local end
    for end in $'\n' $'\r\n' $'\r'; do
        printf '\357\273\277-- one%sSELECT 1 AS n;%s' "$end" "$end" >script
        try cl-sql --final script
        assert_prints '{"n":1}'
        printf -- '-- one%sSELECT%s  ?' "$end" "$end" >script
        try cl-sql script
        assert_equal "${status?} ${stderr%: *}" '2 cl-sql: script: line 3, column 3'
    done
}

@test "a property file with lone CRs is refused, not taken for one comment" {
    printf '# settings\rsecurity.protocol=ssl\r' >settings
    try cl-read -F settings -t clicks
    assert_exit 2 "cl-read: settings:1: lines end with a lone CR; convert them first, with tr '\\r' '\\n'"
}

@test "a date in a local spelling is refused with the way to read it" {
    given '{"ts":"01/02/2020 14:46:00"}'
    local way="to_timestamp(ts, 'dd/MM/yyyy HH:mm:ss')"
    try cl-filter -s 'month(ts)' in
    assert_equal "${status?} ${stderr##*, as in }" "1 $way"
    try cl-filter -s "month($way) as month" in
    assert_prints '{"month":2}'
}
