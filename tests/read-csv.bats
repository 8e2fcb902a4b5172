#!/usr/bin/env bats
# Reading CSV and TSV.

load helpers

# reads CONTENT [OPTION...]: the content is a format for printf.
reads() {
    printf '%b' "$1" >in
    try cl-read --format csv "${@:2}" in
}

@test "cells are text, an empty cell is null, and quotes hold separators and line breaks" {
    reads 'zip,note,n\n007,"a,""b""\r\nc",\n1,12" 雷,""\n'
    assert_prints '{"zip":"007","note":"a,\"b\"\r\nc","n":null}' '{"zip":"1","note":"12\" 雷","n":""}'
}

@test "the usual ways to save a table give the same rows" {
    local content
    for content in 'a,b\n1,x\n2,\n' 'a,b\r\n1,x\r\n2,' 'a,b\r1,x\r2,\r' '\xEF\xBB\xBFa;b\n1;x\n2;\n' \
        'a\tb\n1\tx\n2\t\n' 'a|b\n1|x\n2|\n' 'sep=;\r\na;b\r\n1;x\r\n2;\r\n' 'a, b\n1, x\n2, \n' \
        '"a","b"\n"1","x"\n"2",""\n' '\n,\na,b\n\n1,x\n,\n2,\n\n' 'a,b,,\n1,x,,\n2,,,\n' \
        'a,b\n1,x\na,b\n2,\n' '"sep=:"\na:b\n1:x\n2:\n' 'a\x01b\n1\x01x\n2\x01\n'; do
        reads "$content"
        assert_prints '{"a":"1","b":"x"}' '{"a":"2","b":null}'
    done
}

@test "title rows are skipped, with a note" {
    local content
    for content in 'Sales\nMay\na,b,c\n1,2,3\n' 'Sales;;\n;;\na;b;c\n1;2;3\n' 'By,Ann\n\na,b,c\n1,2,3\n'; do
        reads "$content"
        assert_exit 0 'cl-read: in: the header is on line 3; the title above it is skipped'
        assert_output '{"a":"1","b":"2","c":"3"}'
    done
}

@test "what could be read in two ways is refused, and an option decides" {
    reads 'a;b,c\n1;2,3\n'
    assert_exit 1 "cl-read: in:1: the separator may be ',' or ';'; give --separator"
    try cl-read --format csv --separator ';' in
    assert_prints '{"a":"1","b,c":"2,3"}'

    reads 'by,Ann\na,b,c\nx,y,z\n'
    assert_exit 1 'cl-read: in:1: this row has 2 cells, and line 2 has 3. If it is a title, give --skip-lines 1; if it is the header, give --header'
    try cl-read --format csv --skip-lines 1 in
    assert_prints '{"a":"x","b":"y","c":"z"}'

    reads 'Ann,30\nBob,41\n'
    assert_exit 1 'cl-read: in:1: this row has the value 30, so it may be no header. If it is one, give --header; if not, name the columns with --columns'
    try cl-read --format csv --header in
    assert_prints '{"Ann":"Bob","30":"41"}'
}

@test "a row of totals is not summed with the others unless that is asked for" {
    reads 'a,b,n\nx,y,1\nTotal,,1\n'
    assert_exit 1 'cl-read: in:3: this row may be a total of the others; give --totals skip, or --totals keep if it is data'
    try cl-read --format csv --totals skip in
    assert_prints '{"a":"x","b":"y","n":"1"}'
    try cl-read --format csv --totals keep in
    assert_prints '{"a":"x","b":"y","n":"1"}' '{"a":"Total","b":null,"n":"1"}'
}

@test "a last row that adds up the others is a total, however it is labelled or cut" {
    local table size
    for table in 'k,n\na,2\nb,4\nTotal,6\n' 'k,x,n\na,x,2\nb,y,4\n,,6\n,,\n\n' 'k,x,n\na,x,2\nb,y,4\n,Total (EUR),6' \
        'k;n\na;1.000,5\nb;4,25\nSumme;1.004,75\n'; do
        for size in 1 7 1000; do
            CL_CHUNK_BYTES=$size reads "$table" -s k
            assert_exit 1 'cl-read: in:4: this row may be a total of the others; give --totals skip, or --totals keep if it is data'
            CL_CHUNK_BYTES=$size reads "$table" -s k --totals skip
            assert_prints '{"k":"a"}' '{"k":"b"}'
        done
    done
    reads 'k,n\nShell,2\nBP,4\nTotal,5\n' -s k
    assert_prints '{"k":"Shell"}' '{"k":"BP"}' '{"k":"Total"}'
    CL_CHUNK_BYTES=1 reads 'k,n\na,2\nb,4\n,6\nc,1\n' -s n
    assert_prints '{"n":"2"}' '{"n":"4"}' '{"n":"6"}' '{"n":"1"}'
    { echo k,n && seq -f row,%.0f 200000 && echo Total,1; } >in
    try cl-agg --format csv -s 'count(*) as n' --final --totals skip in
    assert_prints '{"n":200000}'
}

@test "a note that a spreadsheet has padded to the table's width is not a row" {
    local notes size
    for notes in ',,\nSource: sales,,' '\nSource: sales,,\n\n* in euros,,\n' \
        ',,\r\n"Made by us,\nat noon",,\r\nDo not copy,,\r\n,,\r\n'; do
        for size in 1 7 1000; do
            CL_CHUNK_BYTES=$size reads "k,x,n\na,x,2\nb,y,4\n$notes" -s k
            assert_exit 1 'cl-read: in:5: this row may be a note below the table; give --totals skip, or --totals keep if it is data'
            CL_CHUNK_BYTES=$size reads "k,x,n\na,x,2\nb,y,4\n$notes" -s k --totals skip
            assert_prints '{"k":"a"}' '{"k":"b"}'
        done
    done
    reads 'k,x,n\na,x,2\n,,\nNew York,,\n' -s k --totals keep
    assert_prints '{"k":"a"}' '{"k":"New York"}'
}

@test "a row with only its first cell is data unless it stands as a note does" {
    local table
    for table in 'k,x,n\na,x,2\nNew York,,\n' 'k,x,n\r\r\na,x,2\r\r\nNew York,,\r\r\n' \
        'k,x,n\n\na,x,2\n\nNew York,,\n\n' 'k,x,n\na,x,2\n\nNew York,y,\n'; do
        reads "$table" -s k
        assert_prints '{"k":"a"}' '{"k":"New York"}'
    done
    reads 'k,x,n\nNew York,,\n\n7,,\n' -s k
    assert_prints '{"k":"New York"}' '{"k":"7"}'
}

@test "a title, a comment or a note that has the table's width is not taken for part of it" {
    reads 'Sales, Q1\n\nid,n\n1,2\n2,3\n'
    assert_exit 1 'cl-read: in:1: an empty row follows this one, so it may be a title. If so, give --skip-lines; if it is the header, give --header'
    reads '# by x, y\nid,n\n1,2\n'
    assert_exit 1 'cl-read: in:1: this row starts with #, so it may be a comment. If so, give --comments; if it is the header, give --header'
    reads '#id,n\n1,2\n3,4\n' -c 1
    assert_prints '{"#id":"1","n":"2"}'
    reads 'id,n\n1,2\n(1 row)\n'
    assert_exit 1 'cl-read: in:3: the row has 1 cell, where the header has 2; if it is a note, give --rejects FILE to set it aside; if the last cells may be left out, give --short-rows'
}

@test "a sum of decimal commas names the option that reads them" {
    given 'k;n' 'a;-1.234,5'
    try cl-agg --format csv -s 'sum(n)' in
    assert_exit 1 'cl-agg: in:2: n is "-1.234,5", not a number; if the comma starts a fraction in CSV, give --decimal-comma'
}

@test "one column of decimal commas is not two columns" {
    reads 'n\n1,5\n2,5\n3,5\n'
    assert_exit 1 'cl-read: in:2: this row has the value 1,5, so it may be no header. If it is one, give --skip-lines; if it is a number with a comma, give --decimal-comma'
    try cl-read --format csv --decimal-comma in
    assert_prints '{"n":"1.5"}' '{"n":"2.5"}' '{"n":"3.5"}'
}

@test "a stage with --format gives what it gives after cl-read" {
    given 'id,"the name",n,at,ok' '1,plain,2.50,2027-01-01 10:00:00,true' '2,"a,b",-0.5,2027-01-02,FALSE' \
        '3,"say ""x""",007,,' ',,,,' "4,'=1,1e2,,true" '5,雷,,,' '6,"",3,,false'
    local columns stage
    for columns in id 'id int, n decimal, at timestamp, ok boolean'; do
        for stage in "cl-agg -k '\`the name\`, ok' -s 'sum(n), max(at), count(id)'" "cl-agg -s 'max(n)' -w 'id > 1'" \
            'cl-topn -o n -n 2' 'cl-dedup -k id' "cl-filter -w 'n > 0'"; do
            pipeline "cl-read --format csv --columns '$columns' in | $stage" >expected
            pipeline "$stage --format csv --columns '$columns' in" | cmp - expected
        done
    done
    try cl-agg --format csv -s 'sum(nn) as s' --final in
    assert_exit 0 "cl-agg: warning: no record has the field 'nn'; the nearest name is 'n'"
    try cl-agg --format csv --columns 'ok int' -s 'sum(n)' in
    assert_exit 1 'cl-agg: in:2: ok is "true", not a number'
    try cl-agg --format logfmt -s 'sum(n)' in
    assert_exit 2 'cl-agg: --format takes csv or tsv; for other formats, start with cl-read'
}

@test "CSV is not taken for one column of TSV" {
    given a,b 1,2
    try cl-read --format tsv in
    assert_exit 1 'cl-read: in:1: this row has no tab; give --format csv, or --header if it is one column'
}

@test "no column is lost to a missing or repeated name" {
    reads ',a,a\n0,1,2\n'
    assert_prints '{"column_1":"0","a":"1","a_3":"2"}'
}

@test "a row that does not fit is a bad record, on its own line" {
    reads 'a,b\n"x\ny",1\n1,2,3\n4,5\n'
    assert_exit 1 'cl-read: in:4: the row has 3 cells, where the header has 2; check its quotes, or give --separator or --skip-lines'
    reads 'a,b\n1,2\n3\n'
    assert_exit 1 'cl-read: in:3: the row has 1 cell, where the header has 2; if it is a note, give --rejects FILE to set it aside; if the last cells may be left out, give --short-rows'
    try cl-read --format csv --short-rows in
    assert_prints '{"a":"1","b":"2"}' '{"a":"3","b":null}'
    reads 'a,b\n1,2\n3,"4\n5,6\n'
    assert_exit 1 'cl-read: in:3: in cell 2, a quote never closes; if quotes are just text, give --quote none'
    reads 'a,b\n1,caf\xE9\n'
    assert_exit 1 'cl-read: in:2: b is not UTF-8; convert the file first, as with iconv -f WINDOWS-1252 -t UTF-8'
}

@test "--columns names the cells by place, or gives types to some of the header's" {
    reads '007;1.50;yes;2026-01-02\n' --columns 'zip, amount decimal, ok boolean, day date'
    assert_prints '{"zip":"007","amount":1.50,"ok":true,"day":"2026-01-02"}'
    reads 'n,zip,Amount\n1,007,+007\n' --columns 'zip, amount int'
    assert_prints '{"n":"1","zip":"007","amount":7}'
    reads 'zip,sum\n1,2\n' --columns 'zip, amount'
    assert_exit 1 'cl-read: in:1: this row has only some of the names in --columns; mend them, or give --no-header if it is data'
    reads '1.5\n' --columns 'n int'
    assert_exit 1 'cl-read: in:1: n is "1.5", not a whole number'
}

@test "--decimal-comma respells numbers and nothing else" {
    reads 'a;b;c;d;e\n12,5;-1.234,50;1.234;10.100.200.100;x,y\n' --decimal-comma
    assert_prints '{"a":"12.5","b":"-1234.50","c":"1234","d":"10.100.200.100","e":"x,y"}'
    reads '1.5\n' --decimal-comma --columns 'n decimal'
    assert_exit 1 'cl-read: in:1: n is "1.5", not a number with a decimal comma'
}

@test "what cl-write wrote reads back" {
    given '{"=a":"=1+1","b":"x,\"y\";\t\r\n\\","c":null}' "{\"=a\":\"'=1\",\"b\":\"\\\"q\",\"c\":\" 雷 \"}"
    local format
    for format in csv tsv; do
        cl-write --format $format in | cl-read --format $format | cmp - in
    done
}

@test "a backslash in TSV is an escape only where it can be" {
    printf 'a\tb\nC:\\Users\\new\t"Hi" she said\nC:\\temp\tx\n' >in
    try cl-read --format tsv in
    assert_exit 1 "cl-read: in:3: in cell 1, a backslash may be part of a Windows path, or start an escape; give --escape none or --escape '\\'"
    try cl-read --format tsv --escape none in
    assert_prints '{"a":"C:\\Users\\new","b":"\"Hi\" she said"}' '{"a":"C:\\temp","b":"x"}'
}

@test "Flink's dialect has its options, arrays and rows" {
    reads "# it's a comment\n'a|''b'|1:n/a|x:2|c\\\\|d\n|||n/a\n" --dialect flink --separator '|' \
        --quote "'" --escape "\\" --comments --null n/a --array-separator : \
        --columns 's STRING, l ARRAY<INT>, r ROW<a STRING, b INT>, t STRING'
    assert_prints "{\"s\":\"a|'b\",\"l\":[1,null],\"r\":{\"a\":\"x\",\"b\":2},\"t\":\"c|d\"}" \
        '{"s":"","l":[],"r":null,"t":null}'
    reads 'x,1\n2\n1,2,3\n' --dialect flink --columns 'a INT, b INT' --skip-unparsable
    assert_prints '{"a":null,"b":1}' '{"a":2,"b":null}'
}

@test "rows do not depend on how the bytes arrive" {
    { printf 'a,b\r\n' && printf '"x\r\n""y",z\r\n%.0s' {1..100}; } >in
    try pipeline 'dd bs=1 status=none <in | cl-read --format csv | uniq -c | tr -s " "'
    assert_prints ' 100 {"a":"x\r\n\"y","b":"z"}'
}

@test "a few rows in an open pipe are not held back" {
    mkfifo pipe
    exec 7<>pipe
    printf 'a,b\n1,2\n' >&7
    try cl-read --format csv -c 1 pipe
    exec 7>&-
    assert_prints '{"a":"1","b":"2"}'
}

@test "a job goes on under each file's own header" {
    local job='cl-read --format csv in.csv | cl-write -o out'
    printf 'Title\na;b\n1;2\n' >in.csv
    cl-job state "$job"
    printf '3;4\n5;"x\n' >>in.csv
    cl-job state "$job"
    printf 'y"\n' >>in.csv
    mv in.csv in.csv.1
    printf 'b,a\n8,7\n' >in.csv
    cl-job state "$job"
    mv in.csv.1 in.csv.2
    mv in.csv in.csv.1
    printf 'b,a\n0,9\n' >in.csv
    cl-job state "$job"
    try jq -c '[.a, .b]' out
    assert_prints '["1","2"]' '["3","4"]' '["5","x\ny"]' '["7","8"]' '["9","0"]'
}

@test "a job says that it leaves an unfinished last row" {
    printf 'a,b\n1,2\n3,4' >in
    try cl-job state 'cl-read --format csv in'
    assert_exit 0 'cl-read: in: the last row has no line end, so the job leaves it for a later run'
    assert_output '{"a":"1","b":"2"}'
}

# bats test_tags=slow
@test "a record or a header past the limits is refused" {
    try pipeline "{ printf 'a,b\n1,2\n3,\"'; yes; } | cl-read --format csv"
    assert_exit 1 'cl-read: stdin:3: a record is over the limit of 64 MiB, since a quote does not close; if quotes are just text, give --quote none'
    seq -f 'c%g' -s , 70000 >in
    try cl-read --format csv in
    assert_exit 1 'cl-read: in: the header is over the limit of 65536 columns'
}
