#!/usr/bin/env bats
# cl-write --partition-by.

load helpers

complete() {
    find out -name _SUCCESS -printf '%h\n' | sort
}

@test "rows go to escaped folders, without the columns that name them" {
    given '{"dt":"2026-01-01","hm":"10:00","n":1}' '{"dt":"../../x","hm":null,"n":2}' \
        '{"dt":"2026-01-01","hm":"10:00","n":3}'
    cl-write -o out --partition-by 'dt, hm' --format csv in
    assert_equal "$(complete)" "$(lines out/dt=..%2F..%2Fx/hm=__DEFAULT_PARTITION__ out/dt=2026-01-01/hm=10%3A00)"
    assert_equal "$(cat out/dt=2026-01-01/hm=10%3A00/part-*)" "$(lines n 1 3)"
    assert_equal "$(find out -type f | wc -l)" 4
}

@test "a folder with content is added to only with --append" {
    given '{"k":1,"n":1}'
    cl-write -o out --partition-by k --no-success in
    try cl-write -o out --partition-by k in
    assert_exit 1 'cl-write: out is not empty. Move it away, or give --append'
    try cl-job state 'cl-read in | cl-write -o out --partition-by k'
    assert_exit 1 "cl-job: $(pwd -P)/out has content that this job did not write. Move it away, or give cl-write --append"
    cl-write -o out --partition-by k --append --no-success in
    assert_equal "$(cat out/k=1/*)" "$(lines '{"n":1}' '{"n":1}')"
}

@test "the watermark completes a partition, and a failure leaves the others out" {
    given '{"t":"2026-01-01 10:00"}' '{"t":"2026-01-01 10:01"}' '!watermark 2026-01-01 10:02:00' oops
    try cl-write -o out --partition-by t --partition-time "t || ':00'" --partition-delay 1m in
    assert_equal "$status" 1
    assert_equal "$(complete)" 'out/t=2026-01-01 10%3A00'
    assert_equal "$(find out -type f | wc -l)" 2
}

@test "the clock completes a partition while the input is open" {
    mkfifo pipe
    cl-write -o out --partition-by k --partition-delay 10ms --success-name ready <pipe 3>&- &
    exec 7>pipe
    echo '{"k":"a","n":1}' >&7
    wait_until test -e out/k=a/ready
    assert_equal "$(cat out/k=a/part-*)" '{"n":1}'
    exec 7>&-
    wait $!
}

@test "many partitions need few descriptors" {
    seq 600 | sed 's/.*/{"n":&}/' >in
    (ulimit -n 32 && cl-write -o out --partition-by 'n % 200 as k' --no-success in)
    assert_equal "$(find out -type f | wc -l)" 200
    assert_equal "$(cat out/k=7/*)" "$(lines '{"n":7}' '{"n":207}' '{"n":407}')"
}

@test "rows keep their order when one partition is busy, and when all fill the buffers" {
    numbered 1 200000 | cl-filter -s "n, repeat('x', 300) as pad" >in
    cl-write -o out --partition-by 'case when n % 2 = 0 then 0 else n % 200 end as k' in
    local k
    for k in 0 1 199; do
        cl-filter -w "n % 200 = $k or ($k = 0 and n % 2 = 0)" in | cmp - out/k="$k"/part-*
    done
}

@test "a job remembers its open partitions" {
    local job="cl-read --watermark t in | cl-write -o out --format csv --partition-by d \
        --partition-time d --partition-delay 1d"
    given '{"d":"2026-01-01","t":"2026-01-01 10:00:00"}'
    cl-job state "$job"
    assert_equal "$(complete)" ''
    cp -a state old
    lines '{"d":"2026-01-02","t":"2026-01-02 10:00:00"}' >>in
    cl-job state "$job"
    assert_equal "$(complete)" out/d=2026-01-01
    assert_equal "$(cat out/*/part-*)" "$(lines t '2026-01-01 10:00:00' t '2026-01-02 10:00:00')"

    # The rest needs extended attributes.
    python3 -c 'import os; os.setxattr("old", "user.probe", b"1")' 2>/dev/null || return 0
    rm -r state && mv old state
    try cl-job state "$job"
    assert_exit 1 "cl-job: the job's folder is older than $(pwd -P)/out, so rows would be written twice. Put back the latest folder, or move the partitions' folder away"
}

@test "a job that failed while publishing writes each row once" {
    local job='cl-read in | cl-write -o out --partition-by k --append'
    given '{"k":"a","n":1}' '{"k":"b","n":2}' '{"k":"c","n":3}'
    mkdir out && touch out/k=b
    run ! cl-job state "$job"
    assert_equal "$(cat out/*/part-* | wc -l)" 1
    rm out/k=b
    cl-job state "$job"
    assert_equal "$(cat out/*/part-*)" "$(lines '{"n":1}' '{"n":2}' '{"n":3}')"
}

@test "under cl-job --once the end of the input completes every partition" {
    given '{"k":"a","n":1}'
    cl-job --once 'cl-read in | cl-write -o out --partition-by k'
    assert_equal "$(complete)" out/k=a
    assert_equal "$(cat out/*/part-*)" '{"n":1}'
}
