#!/usr/bin/env bats
# Reports in CSV and TSV.

load helpers

@test "CSV has the first row's columns, and quotes what needs it" {
    given '{"a":1.10,"b":"x,\"y\"","c":null}' '{"c":[1,2],"a":true,"b":""}' '{"b":"\u674e\n雷","d":null}'
    try cl-write --format csv in
    assert_prints 'a,b,c' '1.10,"x,""y""",' 'true,"","[1,2]"' ',"李' '雷",'
}

@test "a row of one null is no blank line" {
    given '{"a":null}'
    try cl-write --format csv in
    assert_prints a '""'
}

@test "TSV spells out tabs, line ends and backslashes" {
    given '{"a":"x\ty\r\n\\","b":2}'
    try cl-write --format tsv in
    assert_prints $'a\tb' $'x\\ty\\r\\n\\\\\t2'
}

@test "text that a spreadsheet would run stays text, and numbers stay numbers" {
    given '{"=h":"=1+1","b":" @x","c":"-1+1","d":-5,"e":"-5.5","f":"a;=1","g":"\"=1\""}'
    try cl-write --format csv in
    assert_prints "'=h,b,c,d,e,f,g" "'=1+1,' @x,'-1+1,-5,-5.5,\"a;=1\",\"\"\"=1\"\"\""
    try pipeline "cl-write --format tsv in | tr '\t' '|'"
    assert_prints "'=h|b|c|d|e|f|g" "'=1+1|' @x|'-1+1|-5|-5.5|a;=1|'\"=1\""
}

@test "a value without a column is never dropped" {
    given '{"a":1}' '{"a":2,"b":3}'
    try cl-write --format csv in
    assert_exit 1 'cl-write: in:2: the field "b" has no column, since the first row lacked it; name the columns with cl-filter -s'
}

@test "changes are refused" {
    given '+I {"a":1}'
    try cl-write --format csv in
    assert_exit 1 'cl-write: the input has changes, which --format csv cannot take back. Give the last stage --final, or put cl-dedup --final before cl-write'
    assert_output '!failed cl-write'
}

@test "a job's report has one header, and keeps its columns" {
    given '{"a":1,"b":2}'
    cl-job state 'cl-read in | cl-write --format csv -o out'
    lines '{"b":4,"a":3}' >>in
    cl-job state 'cl-read in | cl-write --format csv -o out'
    assert_equal "$(<out)" "$(lines a,b 1,2 3,4)"
}

@test "the separator, the null and the header can be chosen" {
    given '{"a":"x|y","b":null,"c":"NULL","d":"=1"}'
    try cl-write --format csv --separator '|' --null NULL --no-header --verbatim in
    assert_prints '"x|y"|NULL|"NULL"|=1'
    try cl-write --format csv --separator '|' --quote none --escape "\\" --no-header in
    assert_prints "x\\|y||NULL|'=1"
    try cl-write --format csv --separator '|' --quote none --no-header in
    assert_exit 1 'cl-write: in:1: "x|y" holds the separator or a line end, which takes a --quote or an --escape'
}

@test "Flink's dialect has no header, and quotes and joins as Flink does" {
    given '{"n":1,"t":"2015-07-15 00:00:00.04","e":"","f":"=1","l":[1,null],"r":{"a":"x","b":2},"s":"abcdefghijklmnopqrstuvwxy"}'
    try cl-write --format csv --dialect flink --null n/a in
    assert_prints '1,"2015-07-15 00:00:00.04",,=1,1;n/a,x;2,"abcdefghijklmnopqrstuvwxy"'
}

@test "--format text writes a row's one field bare" {
    given '{"a":"x\t\"y\""}' '{"b":null}' '{"c":[1]}'
    try cl-write --format text in
    assert_prints $'x\t"y"' '' '[1]'
    given '{"a":1,"b":2}'
    try cl-write --format text in
    assert_exit 1 'cl-write: in:1: --format text takes rows of one field; choose it with cl-filter -s'
}

@test "Flink's dialect quotes text of more than 24 of Java's characters" {
    local a=aaaaaaaaaaaaaaaaaaaaaaa
    given "{\"s\":\""{"${a}a","${a}aa","${a}é","${a}aé","${a}😀"}'"}'
    try cl-write --format csv --dialect flink in
    assert_prints "${a}a" "\"${a}aa\"" "${a}é" "\"${a}aé\"" "\"${a}😀\""
}
