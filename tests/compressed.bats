#!/usr/bin/env bats
# Input that is compressed with gzip or zstd.
# shellcheck disable=SC2154 # `try` sets stderr

load helpers

COMPRESSORS=(gzip zstd)

@test "every stage reads a compressed file or pipe, whatever its name" {
    numbered 1 300 >plain
    local compressor stage words
    for compressor in "${COMPRESSORS[@]}"; do
        "$compressor" <plain >in
        for stage in cl-read 'cl-filter -w n>7' 'cl-agg -s sum(n) --final' 'cl-topn -o n -n 2' \
            'cl-dedup -k n' 'cl-over -o n -s lag(n) --final' 'cl-union plain' 'cl-join -k n plain' \
            'cl-map cat' cl-write cl-show 'cl-filter -s n --watermark to_timestamp_ltz(n,0)'; do
            echo "$compressor: $stage"
            read -ra words <<<"$stage"
            "${words[@]}" plain >expected
            "${words[@]}" in | cmp - expected
            "${words[@]}" - < <(cat in) | sort | cmp - <(sort expected)
        done
    done
}

@test "members and frames may follow each other, and end anywhere in a line" {
    numbered 1 20000 >plain
    split -n 7 plain part-
    : >part-ab-empty
    local compressor
    for compressor in gzip zstd 'pzstd -q'; do
        for part in part-*; do $compressor -c "$part"; done >in
        cl-filter in | cmp - plain
        CL_CHUNK_BYTES=100 cl-read in | cmp - plain
    done
    { gzip <plain && head -c 1000 /dev/zero; } | cl-filter | cmp - plain
}

@test "a pipe may bring the data byte by byte, and gzip's header may have every part" {
    numbered 1 20 >plain
    python3 - <<'END' >in.gz
import struct, sys, zlib
content = open("plain", "rb").read()
header = b"\x1f\x8b\x08\x1e\0\0\0\0\0\x03\x04\0ab\0\0name\0comment\0"
header += struct.pack("<H", zlib.crc32(header) & 0xFFFF)
trailer = struct.pack("<II", zlib.crc32(content), len(content))
sys.stdout.buffer.write(2 * (header + zlib.compress(content)[2:-4] + trailer))
END
    cat plain plain | zstd >in.zst
    local file
    for file in in.gz in.zst; do
        cl-filter "$file" | cmp - <(cat plain plain)
        python3 -c 'import os, sys, time
for byte in sys.stdin.buffer.read():
    os.write(1, bytes([byte]))
    time.sleep(0.001)' <"$file" | cl-filter | cmp - <(cat plain plain)
    done
}

@test "every format is read from a compressed file" {
    printf '\xEF\xBB\xBFa;b\r\n1;"x\ny"' | gzip >in
    try cl-read --format csv in
    assert_prints '{"a":"1","b":"x\ny"}'
    lines '[' '{"a":1},' '{"a":2}]' | zstd >in
    try cl-read in
    assert_prints '{"a":1}' '{"a":2}'
    lines one | gzip >in
    try cl-read --format text in
    assert_prints '{"value":"one"}'
    lines '{"op":"c","before":null,"after":{"id":1}}' | zstd >in
    try cl-read --format debezium in
    assert_prints '+I {"id":1}'
}

@test "cl-sql reads compressed files" {
    numbered 1 4 | gzip >n.json.gz
    lines n 1 2 | zstd >n.csv.zst
    try cl-sql -e "SELECT sum(n) AS s FROM 'n.json.gz'" --final
    assert_prints '{"s":10}'
    try cl-sql -e "SELECT sum(n) AS s FROM 'n.csv.zst'" --final
    assert_prints '{"s":3}'
}

@test "a file that is cut at any byte is an error" {
    local compressor size
    for compressor in "${COMPRESSORS[@]}"; do
        numbered 1 3 | "$compressor" >whole
        for ((size = 2; size < $(stat -c %s whole); size++)); do
            head -c "$size" whole >in
            try cl-agg -s 'count(*)' --final in
            assert_equal "$status $stderr" "1 cl-agg: in: the $compressor data is cut short"
        done
        try cl-read --format text - <in
        assert_equal "$status $stderr" "1 cl-read: stdin: the $compressor data is cut short"
        try cl-read -f in
        assert_equal "$status $stderr" "1 cl-read: in: the $compressor data is cut short"
    done
    : >empty.gz
    try cl-read empty.gz
    assert_exit 1 'cl-read: empty.gz: the file is empty, so its compressed data is cut short'
}

@test "a cut file fails the whole pipeline" {
    numbered 1 100000 | gzip | head -c 100000 >in || true
    try bash -c "cl-read in | cl-agg -s 'count(*) as n' --final | cl-write -o out"
    assert_equal "$status" 1
    [[ ! -e out ]]
}

@test "a wrong checksum, and other data after the end, are errors" {
    numbered 1 3 | gzip >whole
    { head -c -8 whole && printf 0000 && tail -c 4 whole; } >in
    try cl-read in
    assert_exit 1 'cl-read: in: the gzip data is corrupt: its checksum is wrong'
    { cat whole && numbered 4 4; } >in
    try cl-read in
    assert_exit 1 'cl-read: in: other data follows the gzip data'
    { numbered 1 3 | zstd | head -c -4 && printf 0000; } >in
    try cl-read in
    assert_equal "$status ${stderr%: *}" '1 cl-read: in: the zstd data is corrupt'
}

@test "other compressions and archives are named" {
    numbered 1 3 >plain
    local pair
    for pair in bzip2:bzcat xz:xzcat lz4:lz4cat 'zip:unzip -p'; do
        "${pair%:*}" -q <plain >in
        try cl-read --format text in
        assert_exit 1 "cl-read: in: this is ${pair%:*} data; unpack it first, with ${pair#*:}"
    done
    tar -czf in plain
    try cl-read --format text in
    assert_exit 1 'cl-read: in: this is a tar archive; unpack it first, with tar -xOf'
    gzip <plain | gzip >in
    try cl-filter in
    assert_exit 1 'cl-filter: in: this is gzip data; unpack it first, with zcat'
}

@test "text that starts as a signature does is text" {
    local text
    for text in BZh9 P 'P*M' PK '(' 7z; do
        printf %s "$text" >in
        try cl-read --format text in
        assert_prints "{\"value\":\"$text\"}"
    done
}

# bats test_tags=release-only
@test "a line of 16 GiB is refused at the limit of a line, and so is too large a window" {
    local compressor tool
    for compressor in "${COMPRESSORS[@]}"; do
        head -c 16M /dev/zero | tr '\0' x | "$compressor" >in
        for _ in {1..10}; do cat in in >twice && mv twice in; done
        for tool in cl-filter cl-read; do
            try env time -o peak -f %M "$tool" in
            [[ $status == 1 && $stderr == *'limit of 64 MiB'* ]]
            # mimalloc copies a buffer to grow it, so cl-read holds the line more than once.
            (($(tail -n 1 peak) < 3 * 64 << 10))
        done
    done
    numbered 1 3 | zstd --long=30 >in
    try cl-read in
    assert_exit 1 'cl-read: in: the zstd data needs a window over the limit of 128 MiB; unpack it first, with zstdcat --long=31'
}
