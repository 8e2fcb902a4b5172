#!/usr/bin/env bats
# The expression language, through cl-filter. Most tests are tables, run against one row.

load helpers

setup() {
    common_setup
    tr -d '\n' >in <<'END'
{"s":"hello","e":"","n":null,"zh":"李雷","q":"say \"hi\"\u0021","i":300,"p":1.50,"digits":"80",
"big":9007199254740993,"yes":true,"ts":"2020-07-31 14:46:07.120","sec":1596206767,
"a":[3, 1,null,3.0],"o":{"k":{"v":1.10},"items":[{"sku":7}]},"odd name":1,"rank":2,"date":3,
"j":"{\"a\":1.50,\"b\":[1,{\"c\":\"x\"}],\"n\":null,\"t\":true}",
"url":"http://u:p@h.example:80/a/b?x=1&y=a%20b#r"}
END
}

# check PREFIX SUFFIX STATUS: each line of input is `EXPRESSION => TEXT`. Selecting the expression
# must end with that status, and print or say nothing but PREFIX, TEXT and SUFFIX.
check() {
    local line got status wrong=0
    while IFS= read -r line; do
        status=0
        cl-filter -s "${line%% => *} as r" in >out 2>&1 || status=$?
        got=$(<out)
        if [[ $got != "$1${line#* => }$2" || $status != "$3" ]]; then
            printf '%s\n    gave status %s: %s\n' "$line" "$status" "$got" >&2
            wrong=1
        fi
    done
    return "$wrong"
}

gives() {
    check '{"r":' '}' 0
}

is_bad_record() {
    check 'cl-filter: in:1: ' '' 1
}

is_refused() {
    check 'cl-filter: --select: ' '' 2
}

@test "names reach fields, members and elements, and no needless word is reserved" {
    gives <<'END'
o.k.v => 1.10
o.items[1].sku => 7
o['k']['v'] => 1.10
o.items[2].sku => null
a[i - 300] => null
s[1] => null
`odd name` + rank + date => 6
UPPER(s) /* comment */ || 'it''s' => "HELLOit's"
q => "say \"hi\"\u0021"
q || '' => "say \"hi\"!"
END
}

@test "an unnamed result is named by its text" {
    try cl-filter -s "\`odd name\`, o.k.v, (i + 1) * 2" in
    assert_prints '{"odd name":1,"o.k.v":1.10,"(i + 1) * 2":602}'
}

@test "arithmetic is exact, at any width" {
    gives <<'END'
0.1 + 0.2 => 0.3
2 + 3 * 4 - -1 => 15
p * 2 => 3
digits + 1 => 81
' 1e2 ' + i => 400
big * big => 81129638414606699710187514626049
9223372036854775807 + i => 9223372036854776107
-9223372036854775808 / -1 => 9223372036854775808
1e9 + 1.2e-20 => 1000000000.000000000000000000012
i / 8 => 37.5
2 / 3 => 0.666666666666666667
big * 1000 / 7 => 1286742750677284714.285714
-i % 7 => -6
mod(p, 0.4) => 0.3
i + n => null
cast(i as double) / 3 => 100.0
cast(0.1 as double) + 0.2 => 0.30000000000000004
cast(1e21 as double) => 1.0E21
END
}

@test "arithmetic, doubles and time zones agree with Python on random values" {
    try python3 "$ROOT/tests/expr_reference.py"
    assert_prints
}

@test "number functions" {
    gives <<'END'
round(-p) => -2
round(i + 50, -2) => 400
round(cast(1.005 as double), 2) => 1.01
round(big * 1000.25, -20) => 0
round(p, 9223372036854775807) => 1.5
truncate(-p) => -1
floor(-p) => -2
ceil(p) => 2
floor(cast(p as double)) => 1.0
abs(-p) => 1.5
sign(-i) => -1
power(2, 10) => 1024.0
log(2, 8) => 3.0
sqrt(-p) => "NaN"
ln(0) => "-Infinity"
degrees(pi()) => 180.0
rand() between 0 and 1 and rand_integer(1) = 0 => true
regexp(uuid(), '^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$') => true
END
}

@test "comparisons take a string for what the other side is" {
    gives <<'END'
digits > 60 => true
digits > '9' => true
as_string(digits) > '9' => false
p = 1.5 => true
big > 9007199254740992 => true
big * big > 1e31 => true
q = 'say "hi"!' => true
s != 'hell' => true
yes = 'true' => true
ts > timestamp '2020-07-31 14:46:07' => true
ts > date '2020-07-31' => true
timestamp '2020-07-31T16:46:07.12+02:00' = ts => true
a = array[3, 1, null, 3] => true
i between 1 and 300 => true
i between 400 and 1 => false
i between symmetric 400 and 1 => true
i not between n and 5 => true
i in (1, 300.0, 7) => true
digits in (1, 80) => true
i in (1, n) => null
i not in (300, null) => false
s in ('a', 'hello') => true
s in ('a', 'b', 'c', 'd', 'e', 'f', 'g', 'hello', 'i') => true
q in ('say "hi"!', 'x') => true
END
}

@test "logic has three values, and skips what it need not compute" {
    gives <<'END'
n and false => false
n and yes => null
n or yes => true
not n => null
not i = 1 and yes => true
n = n => null
n is not distinct from null => true
i is distinct from n => true
(n > 1) is not true => true
yes is false => false
yes or i / 0 > 1 => true
case when i > 500 then 1 / 0 when i > 1 then 'b' end => "b"
case when n then 1 end => null
case i when 1, 300 then 'a' else 'b' end => "a"
case n when null then 1 else 2 end => 2
if(n > 1, 1, 2) => 2
coalesce(n, p, 1 / 0) => 1.50
ifnull(n, 'x') => "x"
nullif(i, 300) => null
greatest(i, p, 2) => 300
least(i, n) => null
elt(2, s, zh) => "李雷"
END
}

@test "casts" {
    gives <<'END'
cast(-p as int) => -1
cast(' 12 ' as bigint) => 12
cast('-9223372036854775808' as bigint) => -9223372036854775808
cast(yes as int) => 1
cast(p as decimal) => 2
cast(i as decimal(3, 1)) => null
cast(cast(i as decimal(10, 2)) as string) => "300.00"
cast(p as string) => "1.50"
cast(yes as string) => "TRUE"
cast(cast(25000000 as double) as string) => "2.5E7"
cast(i / 7 as float) => 42.857143
cast('NaN' as double) => "NaN"
cast(zh as varchar(1)) => "李"
cast(s as char(7)) => "hello  "
cast('yes' as boolean) => true
cast(i as boolean) => true
cast(ts as date) => "2020-07-31"
cast(ts as time) => "14:46:07"
cast(ts as timestamp(0)) => "2020-07-31 14:46:07"
cast(cast(ts as timestamp) as string) => "2020-07-31 14:46:07.120000"
cast(to_timestamp_ltz(sec, 0) as string) => "2020-07-31 14:46:07.000"
cast(a as string) => "[3, 1,null,3.0]"
try_cast(s as int) => null
try_cast('2147483648' as int) => null
try_cast('2020-02-30' as date) => null
END
}

@test "string functions count characters, with Flink's edges" {
    gives <<'END'
char_length(zh || '😀') => 3
upper('straße é' || s) => "STRASSE ÉHELLO"
lower('ΣΑΣ @AZ[') => "σας @az["
initcap('wORLD a_b 1a') => "World A_B 1a"
substring(s from 2 for 3) => "ell"
substring(s, 0, 2) => "he"
substring(s, -2) => "lo"
substring(s, -9, 6) => ""
substr(s, 2, -1) => null
substr(zh, 2) => "雷"
left(zh, 1) || right(s, 9) || left(s, -1) => "李hello"
overlay(s placing 'XY' from 2) => "hXYlo"
overlay(s placing 'XY' from 2 for 0) => "hXY"
overlay(s placing 'XY' from 6) => "hello"
lpad(s, 8, zh) => "李雷李hello"
rpad(s, 3, '*') => "hel"
lpad(s, 7, e) => null
trim('  a ') => "a"
trim(leading 'eh' from s) => "llo"
trim(trailing '雷' from zh) => "李"
trim(both from ' a ') => "a"
btrim(s, 'oh') => "ell"
concat(s, n) => null
concat(s, i, yes) => "hello300TRUE"
concat_ws('-', e, n, s) => "-hello"
repeat(zh, 2) || repeat(s, -1) || repeat(e, 1e18) => "李雷李雷"
reverse('a😀' || zh) => "雷李😀a"
position('雷' in zh) => 2
locate('l', s, 4) => 4
instr(s, 'z') => 0
startswith(s, 'he') and endswith(s, 'lo') => true
replace(s, 'l', '"') => "he\"\"o"
replace(s, e, '-') => "-h-e-l-l-o-"
translate(s, 'lle', '1') => "h11o"
split_index(s, 'l', 1) => ""
split_index(s, 'l', 3) => null
split_index(' a  b', e, 1) => "a"
split_index(s, 108, 2) => "o"
split(s || 'l', 'l') => ["he","","o",""]
END
}

@test "codes, digests and URLs" {
    gives <<'END'
ascii(s) => 104
chr(34) || chr(233) => "\"é"
hex(-i) || ' ' || hex(zh) || ' ' || bin(5) => "FFFFFFFFFFFFFED4 E69D8EE99BB7 101"
to_base64(zh) => "5p2O6Zu3"
from_base64('aGk') || from_base64('/w==') => "hi�"
md5(s) => "5d41402abc4b2a76b9719d911017c592"
sha1(s) => "aaf4c61ddcc5e8a2dabede0f3b482cd9aea9434d"
sha256(s) => "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824"
sha2(s, 512) = sha512(s) => true
parse_url(url, 'HOST') => "h.example"
parse_url(url, 'AUTHORITY') => "u:p@h.example:80"
parse_url(url, 'FILE') => "/a/b?x=1&y=a%20b"
parse_url(url, 'QUERY', 'y') => "a%20b"
parse_url(url, 'QUERY', 'z') => null
parse_url('/a/b', 'PATH') => null
url_encode('a b*~é') => "a+b*%7E%C3%A9"
url_decode('a+b%C3%A9') => "a bé"
url_decode('%z') => null
END
}

@test "patterns" {
    gives <<'END'
s like 'h%l%o' => true
s like 'hell%llo' => false
s not like '%ll' => true
zh like '_雷' => true
s like '%l_' => true
s like left(s, 2) || '%' => true
s like left(s, 4) || '_' => true
'a_b' like 'a\_b' and 'axb' not like 'a\_b' => true
'50%' like '%#%' escape '#' => true
s ilike 'H%' => true
s similar to 'h(e|a)l+_' => true
s similar to '[[:ALPHA:]]{5}' => true
s similar to 'hel' => false
regexp(zh, '^[\u4e00-\u9fa5]\p{IsHan}$') => true
regexp('a1', '\p{Alpha}[\p{Digit}x]') => true
regexp(s, left(s, 2) || 'l+') => true
regexp_extract(s, 'l+') => "ll"
regexp_extract(s, '(l)(x)?', 2) => null
regexp_extract_all(s, '(l)(o)?', 2) => [null,"o"]
regexp_replace(s, '(l+)', '[$1]') => "he[$1]o"
regexp_replace(zh, 'x*', '-') => "-李-雷-"
regexp_count(repeat(s, 5000), 'l') => 10000
regexp_instr(zh || s, 'e') => 4
END
}

@test "times, intervals and their parts" {
    gives <<'END'
ts + interval '1 02:03' day to minute => "2020-08-01 16:49:07.12"
ts - interval '5' month => "2020-02-29 14:46:07.12"
ts + interval '1-2' year to month => "2021-09-30 14:46:07.12"
ts + i * interval '1.5' second - 120ms => "2020-07-31 14:53:37"
date '2020-02-28' + 2d => "2020-03-01"
time '23:00' + 2h => "01:00:00"
interval -'90' minutes => "-0 01:30:00"
year(ts) * 100 + month(ts) => 202007
dayofweek(ts) => 6
dayofyear(ts) => 213
week('2021-01-03') => 53
extract(millisecond from ts) => 120
extract(epoch from ts) => 1596206767
hour('14:46') => 14
floor(ts to hour) => "2020-07-31 14:00:00"
floor(ts to week) => "2020-07-26 00:00:00"
ceil(ts to quarter) => "2020-10-01 00:00:00"
ceil(date '2020-07-01' to month) => "2020-07-01"
timestampadd(hour, 1, cast(ts as date)) => "2020-07-31 01:00:00"
timestampdiff(day, ts, '2020-07-29 15:00:00') => -1
timestampdiff(month, ts, '2020-09-30 14:46:07') => 1
timestampdiff(month, ts, '2020-09-30 15:00:00') => 2
timestampdiff(minute, current_timestamp, localtimestamp) => 0
END
}

@test "times are read and printed by Java's patterns" {
    gives <<'END'
date_format(ts, 'yy M MMM MMMM d D E EEEE a h k S SSSSSS Q') => "20 7 Jul July 31 213 Fri Friday PM 2 14 1 120000 3"
date_format('2020-12-31', 'YYYY w W e') => "2021 1 5 5"
date_format(ts, 'yyyy年 hh ''o''''clock'' XXX Z') => "2020年 02 o'clock Z +0000"
date_format(ts, e || 'HH"mm') => "14\"46"
date_format(s, 'yyyy') => null
from_unixtime(-1) => "1969-12-31 23:59:59"
to_timestamp_ltz(-1001, 3) => "1969-12-31 23:59:58.999"
to_timestamp_ltz(p, 0) => "1970-01-01 00:00:01.5"
to_timestamp_ltz('2020-01-02 03', 'yyyy-MM-dd HH', 'Asia/Shanghai') => "2020-01-01 19:00:00"
to_timestamp('2020-01-02T03:04:05.6789+01:00') => "2020-01-02 02:04:05.678"
to_timestamp('20200102030405678', 'yyyyMMddHHmmssSSS') => "2020-01-02 03:04:05.678"
to_timestamp('1/2/20 3:04 PM', 'M/d/yy h:mm a') => "2020-01-02 15:04:00"
to_timestamp('2020-02-30 00:00:00') => "2020-02-29 00:00:00"
to_timestamp(s) => null
to_date(20200102, 'yyyyMMdd') => "2020-01-02"
to_date('30/02/2020', 'dd/MM/yyyy') => "2020-03-01"
unix_timestamp(ts) = sec => true
unix_timestamp('02/Jan/2020:03:04:05 +0800', 'dd/MMM/yyyy:HH:mm:ss Z') => 1577905445
convert_tz(ts, 'GMT+8', 'America/New_York') => "2020-07-31 02:46:07"
END
}

@test "CL_TZ sets the zone, and TZ does not" {
    TZ=Asia/Tokyo gives <<<'from_unixtime(sec) => "2020-07-31 14:46:07"'
    CL_TZ=America/New_York gives <<'END'
from_unixtime(sec, 'HH:mm XXX') => "10:46 -04:00"
unix_timestamp(ts) - sec => 14400
floor(to_timestamp_ltz(sec, 0) to day) => "2020-07-31 00:00:00"
from_unixtime(unix_timestamp('2020-03-08 02:30:00')) => "2020-03-08 03:30:00"
unix_timestamp('2020-11-01 01:30:00') => 1604212200
END
    CL_TZ=../../etc/localtime try cl-filter in
    assert_exit 2 'cl-filter: CL_TZ is "../../etc/localtime", not a time zone such as Asia/Shanghai or +08:00'
}

@test "arrays and maps" {
    gives <<'END'
cardinality(a) + cardinality(o) => 6
array[s, p, n] => ["hello",1.50,null]
array_contains(a, 1.0) and array_contains(a, n) => true
array_position(a, 7) => 0
array_max(a) + array_min(a) => 4
array_join(a, '-', '?') => "3-1-?-3.0"
array_distinct(a) => [3,1,null]
array_sort(a, false) => [3,3.0,1,null]
array_reverse(array_remove(a, 3)) => [null,1]
array_slice(a, -2) => [null,3.0]
array_concat(array_prepend(array[1], 0), array_append(array[], 2)) => [0,1,2]
array_union(a, array[7]) => [3,1,null,7]
array_intersect(a, array[3, 3]) => [3]
array_except(a, array[3]) => [1,null]
element(o.items).sku => 7
map['b', i, 'a', 2, 'b', 4] => {"a":2,"b":4}
map_keys(o) => ["k","items"]
map_values(str_to_map('a=1,b,c=2=3')) => ["1",null,"2=3"]
END
}

@test "JSON text" {
    gives <<'END'
json_value(j, '$.a') => "1.50"
json_value(j, '$.b[-1]["c"]') => "x"
json_value(o, '$.items[0].sku' returning int) => 7
json_value(j, '$.b') => null
json_value(s, '$.a') => null
json_value(j, '$.z' default 'e' on empty default 'x' on error) => "x"
json_value(j, 'lax $.z' default 'e' on empty default 'x' on error) => "e"
json_exists(j, '$.t') and not json_exists(j, '$.n') => true
json_query(j, '$.b[*].c') => "[\"x\"]"
json_query(j, '$.a' with wrapper) => "[1.50]"
json_query(j, 'lax $.z' empty object on empty) => "{}"
json_object('z' value n, 'a' value json_array(1, n)) => "{\"a\":[1],\"z\":null}"
json_object(key 'z' value n absent on null) => "{}"
json(j).b[2].c => "x"
json('[1,' || chr(10) || '2]') => [1,2]
json_unquote(json_quote(q)) = q => true
j is json object and s is not json => true
END
}

@test "JSON paths give what Flink gives" {
    echo '{"s":"x","j":{"a":[1,2,3],"o":{"z":1,"k":2},"b":[{"k":1,"t":[5,6]},{"t":[]},{"k":null,"t":7},4]}}' >in
    gives <<'END'
json_value(j, '$.a.length()') => "3"
json_value(j, '$.o.size()') => "2"
json_value(j, '$.a[0].length()') => null
json_query(j, '$.b[*].t.length()') => "[2,0,null]"
json_query(j, '$.a[0:2]') => "[1,2]"
json_query(j, '$.a[-2:]') => "[2,3]"
json_query(j, '$.a[:-1]') => "[1,2]"
json_query(j, '$.a[1:-1]') => "[]"
json_query(j, '$.a[-2:2]') => "[2,3,1,2]"
json_query(j, '$.a[2,0,7,-1]') => "[3,1,3]"
json_query(j, '$.b[*].k') => "[1,null]"
json_query(j, '$..k') => "[2,1,null]"
json_query(j, '$.o') => "{\"k\":2,\"z\":1}"
json_query(j, '$.none[*]') => null
json_query(j, 'lax $.none[*]') => "[]"
json_exists(j, '$.none[*]') => false
json_value(s, 'lax $.a' default 'e' on empty default 'x' on error) => "e"
END
    is_refused <<'END'
json_value(j, '$.a.sum()') => column 1: '$.a.sum()' has a function other than length() or size(), which is not supported
json_query(j, '$.b[?(@.k)]') => column 1: '$.b[?(@.k)]' has a filter, which is not supported
json_query(j, '$.o["z","k"]') => column 1: '$.o["z","k"]' has several names in one bracket, which is not supported
json_query(j, '$..*') => column 1: '$..*' has something other than a name after .., which is not supported
json_query(j, '$.a[0:2:1]') => column 1: '$.a[0:2:1]' is not a JSON path such as '$.a[0].b'
END
}

@test "JSON text is spelt as in Flink" {
    gives <<'END'
json_string(timestamp '2024-01-05 10:20:30') => "\"2024-01-05T10:20:30\""
json_object('t' value to_timestamp_ltz(1700000000120, 3)) => "{\"t\":\"2023-11-14T22:13:20.12Z\"}"
json_array(timestamp '2024-01-05 10:20:00', ts) => "[\"2024-01-05T10:20:00\",\"2020-07-31 14:46:07.120\"]"
json_query('{"b":1,"a":2,"b":"\u00e9\/"}', '$') => "{\"a\":2,\"b\":\"é/\"}"
json_object('k' value json('{"b":1,"a":2,"b":"\u00e9"}'), 'j' value q) => "{\"j\":\"say \\\"hi\\\"!\",\"k\":{\"a\":2,\"b\":\"é\"}}"
json_array(json('[{"b":1, "a":2}]')) => "[[{\"a\":2,\"b\":1}]]"
json_quote('a/é😀') => "\"a\\/\\u00e9\\ud83d\\ude00\""
json_unquote(' "a" ') => " \"a\" "
END
}

@test "instr, case mapping and splitting give what Flink gives" {
    gives <<'END'
instr('abcabc', 'b', 3, 1) => 5
instr('abcabc', 'b', 3) => 5
instr('abcabc', 'b', 0) => 0
instr('abcabc', 'b', 1, 3) => 0
instr('abcabc', 'b', -1, 2) => 2
instr('abcabc', 'bc', -2, 1) => 2
instr('aaaa', 'aa', 1, 3) => 3
instr(zh || zh, '雷', -1) => 4
upper('ﬁnŉ') => "FINʼN"
lower('İ ΑΣ ΑΣ.Α') => "i̇ ας ασ.α"
split_index('a  b', '', 1) => ""
split_index('a  b', '', 2) => "b"
split_index('a  b', '', 3) => null
parse_url('HTTP://h/p', 'PROTOCOL') => "http"
str_to_map('a:1; b:2', ';\s*', ':') => {"a":"1","b":"2"}
str_to_map('a=1=2,,b,,') => {"":null,"a":"1=2","b":null}
str_to_map('a  1|b 2', '\|', ' +') => {"a":"1","b":"2"}
END
    is_bad_record <<'END'
instr(s, 'l', 1, i - i) => i - i is 0, not a count from 1
END
}

@test "regular expressions mean what they mean in Java" {
    gives <<'END'
regexp('a-b.c', '^[\w-.]+$') => true
regexp_replace(s, '[a-z&&[^aeiou]]', '*') => "*e**o"
regexp_extract('k=v' || chr(13) || chr(10), 'k=(.*)', 1) => "v"
regexp('done' || chr(13) || chr(10), 'done$') => true
regexp('É', '(?iu)é') and not regexp('É', '(?i)é') => true
regexp('中', '\p{InCJKUnifiedIdeographs}') => true
regexp('😀', '[\uD83C\uDF00-\uD83D\uDEFF]') => true
regexp('café', 'caf\b') => false
regexp_extract('aA', '(?i)(?<x>a)\k<x>') => "aA"
regexp(s, '') => false
regexp('b', 'b?(?:a)?+b') => true
regexp('ba', '(?=b)a*b') => true
regexp('aaa', '((?>abx|.+b*|)a)a?\z') => false
regexp('-a2', '(?:a|)a*\pL') => true
regexp(repeat('éx', 50000) || chr(13), '(.*)x\d') => false
regexp(repeat('éx', 50000) || chr(13), '(?s).*x\d') => false
END
    is_refused <<'END'
regexp(s, '[[:alpha:]]') => column 1: bad regular expression '[[:alpha:]]': near character 2, Java has no [:name:] classes; write them as in \p{Alpha}
regexp(s, 'a\Kb') => column 1: bad regular expression 'a\Kb': near character 2, Java has no such escape here
regexp_extract(s, '(?=(h))x|e', 1) => column 1: group 1 is not supported, since Java may fill it in a failed attempt; move it out of the look-around, atomic group or repeat
END
}

@test "a bad record names the expression and its value" {
    is_bad_record <<'END'
s + 1 => s is "hello", not a number
s > 60 => s is "hello", not a number
i = 'abc' => i is 300, which cannot be compared with "abc"
yes and i => i is 300, not a boolean
i / (p - 1.5) => i / (p - 1.5): division by zero
cast(i as tinyint) => i is 300, out of range for TINYINT
left(s, p) => p is 1.5, not a 64-bit integer
hour(s) => s is "hello", not a time
sec + 1h => sec is 1596206767, not a time: use to_timestamp_ltz(ts, 0) for seconds since 1970, or to_timestamp_ltz(ts, 3) for milliseconds
from_unixtime(sec * 1000) => sec * 1000 is 1596206767000, not a time in the years 0 to 9999 when counted in seconds: it looks like milliseconds, so divide it by 1000
ts + interval '8000' year => ts + interval '8000' year: the result is outside the years 0 to 9999
convert_tz(ts, 'UTC', s) => s is "hello", not a time zone such as Asia/Shanghai or +08:00
json_value(j, '$.z' error on error) => json_value(j, '$.z' error on error): the path leads to no such value
END
}

@test "work and results have limits" {
    is_bad_record <<'END'
('1e' || i || '0') + 1 => '1e' || i || '0' is "1e3000", past the limit of 1000 for a number's exponent
repeat(s, 1e18) => repeat(s, 1e18): the result is past the limit of 64 MiB
lpad(s, 1e18, zh) => lpad(s, 1e18, zh): the result is past the limit of 64 MiB
replace(repeat(s, 1e5), e, repeat(s, 1e5)) => replace(repeat(s, 1e5), e, repeat(s, 1e5)): the result is past the limit of 64 MiB
regexp(repeat(s, 1e5) || '!', '\w+$') => regexp(repeat(s, 1e5) || '!', '\w+$'): the pattern is past its limit of work on 500001 bytes of text
regexp(repeat(s, 9) || '!', '^(\w+)+$') => regexp(repeat(s, 9) || '!', '^(\w+)+$'): the pattern is past its limit of work on 46 bytes of text
END
    gives <<<"repeat(s, 1e5) like '%h_l%e_l%o_z%' => false"
}

@test "a mistake in an expression points at its column" {
    is_refused <<'END'
i + * 2 => column 5: expected an expression, found *
'李雷' 5 => column 6: expected an operator, AS, a comma or the end, found 5
s = "buy" => column 5: write a string in 'single quotes', and an odd name in `backticks`
i == 1 => column 3: write = to compare, not ==
s = 'abc => column 5: this quote is never closed
(i + 1 => column 8: expected ), found as
1 + uper(s) => column 5: there is no function uper(); the nearest is upper()
lpad(s, 1) => column 1: lpad() takes 3 arguments, not 2
sum(i) => column 1: sum() is an aggregate, which belongs in cl-agg --select, outside any other aggregate
tumble(ts, 1m) => column 1: tumble() is a window, which belongs in cl-agg --window
upper(distinct s) => column 1: upper() is no aggregate, so it takes no DISTINCT
round(p, 'x') => column 10: this is "x", not a number
a[0] => column 1: the elements of an array count from 1
cast(i as strng) => column 1: there is no type strng; the nearest is STRING
cast(i as decimal(39)) => column 1: the size of DECIMAL runs from 1 to 38
date '2020-02-30' => column 6: expected a real date such as '2020-07-31', found '2020-02-30'
interval '1:30' hour => column 10: '1:30' does not fit the interval's unit
date_format(ts, '%Y') => column 1: write the date pattern as Java does, such as yyyy-MM-dd HH:mm:ss
regexp(s, '(') => column 1: bad regular expression '(': near character 2, a ( is never closed
json_value(j, 'a') => column 1: 'a' is not a JSON path such as '$.a[0].b'
i as r, s => column 9: r is named twice; rename one with AS
END
    try cl-filter -w $'i > 1 -- comment\n  and )' in
    assert_exit 2 'cl-filter: --where: line 2, column 7: expected an expression, found )'
}

@test "deep expressions are refused, and long flat ones work" {
    local opening
    for opening in '(' 'not ' '- ' 'abs(' 'position(' 'i + ' 'a['; do
        try cl-filter -w "$(printf -- "$opening%.0s" {1..10000})i" in
        assert_equal "$status" 2
        [[ ${stderr?} == *': the expression is past the limit of 256 levels'* ]]
    done
    try cl-filter -w "$(printf 'i = %d or ' {1001..6000}) i in ($(seq -s, 5000))" -s i in
    assert_prints '{"i":300}'
}

@test "the manual names every function" {
    local name
    while read -r name; do
        grep -qw -- "$name" "$ROOT/man/clpipe-expr.7" || assert_equal '' "$name"
    done < <(sed -nE 's/^    \{"([a-z_0-9]+)", ".*/\1/p' "$ROOT"/common/expr/*/*.c |
        grep -vxE 'and|or|not|in|between|case|i?like|(try_)?cast|array|map')
}

@test "SQL's JSON text has ISO 8601 inside arrays and maps too" {
    local time="TIMESTAMP '2024-01-05 10:20:30'" iso='\"2024-01-05T10:20:30\"'
    try cl-sql --final -e "SELECT JSON_STRING(ARRAY[$time]) AS a, JSON_ARRAY(MAP['t', $time]) AS b"
    assert_prints '{"a":"['"$iso"']","b":"[{\"t\":'"$iso"'}]"}'
}

@test "a call that stands several times has each row's own value" {
    given '{"a":"X","v":[1,2]}' '{"a":"Y","v":[3]}' '{"v":[4]}'
    try cl-filter -w "lower(a) is null or lower(a) <> 'z'" -s "lower(a) as p, lower(a) || lower(a) as q" in
    assert_prints '{"p":"x","q":"xx"}' '{"p":"y","q":"yy"}' '{"p":null,"q":null}'
    try cl-filter --unnest 'v as e' -s 'e + 1 as p, (e + 1) * 2 as q' in
    assert_prints '{"p":2,"q":4}' '{"p":3,"q":6}' '{"p":4,"q":8}' '{"p":5,"q":10}'
    try cl-agg -w "upper(a) <> ''" -k 'upper(a) as k' -s 'max(upper(a)) as m' --final in
    assert_prints '{"k":"X","m":"X"}' '{"k":"Y","m":"Y"}'
    try cl-filter -s 'uuid() = uuid() as same' in
    assert_prints '{"same":false}' '{"same":false}' '{"same":false}'
}

@test "a cast of a field prints as the same cast of a computed value" {
    local value type
    for value in 0 7 -0 -7 1.0 1e2 '"007"' 2147483648 123456789012345678 null; do
        echo "{\"x\":$value}"
    done >numbers
    for value in '' . .0 .000 .1 .120 .1239 .123456 .000001 .1234567 .12x Z ' '; do
        printf '{"x":"%s"}\n' {2024-02-29,2023-02-29,0001-01-01}{' ',T}{23:59:59,24:00:00,00:00:60}"$value"
    done >stamps
    for type in int bigint tinyint 'timestamp('{0,3,6,9}')'; do
        cl-filter -s "cast(x as $type) as y" --rejects /dev/null numbers stamps >direct
        cl-filter -s "coalesce(cast(coalesce(x) as $type)) as y" --rejects /dev/null numbers stamps >computed
        [[ -s direct ]]
        cmp direct computed
    done
}

@test "date_format follows each row across the end of a day, an hour, a minute and a second" {
    given '{"t":"2024-12-31 23:59:59.999"}' '{"t":"2025-01-01 00:00:00"}' '{"t":"2024-12-31 23:59:58"}'
    try cl-filter -s "date_format(t, 'yy-D') || date_format(t, ' H') || date_format(t, ' m') ||
        date_format(t, ' s') || date_format(t, ' a') as f" in
    assert_prints '{"f":"24-366 23 59 59 PM"}' '{"f":"25-1 0 0 0 AM"}' '{"f":"24-366 23 59 58 PM"}'
}

@test "a field compares with a constant as a computed value does" {
    local whole part constant subject direct=() computed=()
    for whole in 0 9 10 59 60 61 999999 9999999 99999999 100000000 -0 -60; do
        for part in '' .0 .5 .49 .50 .500001 .9999999 e0; do
            echo "{\"x\":$whole$part}"
        done
    done >in
    for constant in 0 0.5 0.4999999999 60 60.5 60.50 9999999.5 99999999 100000000 -60 -0.5; do
        for subject in x 'cast(x as decimal(12, 1))' 'cast(x as bigint)'; do
            direct+=("$subject "{'<','=','>=',"between 9.5 and"}" $constant")
            computed+=("($subject + 0) "{'<','=','>=',"between 9.5 and"}" $constant")
        done
    done
    local IFS=,
    cl-filter -s "array[${direct[*]}] as r" in >direct
    cl-filter -s "array[${computed[*]}] as r" in >computed
    has_lines direct 96
    cmp direct computed
}

@test "a computed string is escaped as jq reads it, wherever the special bytes stand" {
    jq -nc '[range(1; 36), 92, 127, 233] as $codes | range(20) as $n | $codes[] |
        {s: ("x" * $n + ([., .] | implode) + "y" * ($n % 11))}' >in
    cl-filter -s "s || '' as s" in | jq -c . | cmp - in
}
