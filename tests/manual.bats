#!/usr/bin/env bats
# The examples in the documentation really run, and print what they show.
# bats file_tags=release-only

load helpers

# Runs each "$ command" of the session on standard input, and prints the session anew. A command
# goes on after a line that ends with a pipe.
replay() {
    local line command=
    while IFS= read -r line; do
        [[ $line == '$ '* || $command ]] || continue
        printf '%s\n' "$line"
        command+=${line#'$ '}
        if [[ $line != *'|' ]]; then
            pipeline "$command" </dev/null || return
            command=
        fi
    done
}

assert_session() {
    [[ $1 == '$ '* ]]
    try replay <<<"$1"
    assert_prints "$1"
}

@test "the examples in the man pages print what they show" {
    local page
    for page in cl-{filter,agg,topn,dedup,show,gen,job,sql}.1 clpipe.7; do
        assert_session "$(sed -n '/^\.Sh EXAMPLES/,$p' "$ROOT/man/$page" |
            sed -n '/^\.Bd/,/^\.Ed/{/^\./d; s/\\\[u2500]/─/g; s/\\e/\\/g; p}')"
    done
}

@test "the examples in the README print what they show" {
    # shellcheck disable=SC2016 # Markdown's backticks
    assert_session "$(sed -n '/^```console/,/^```$/{/^```/d; p}' "$ROOT/README.md")"
}

@test "make install puts every tool and its page under PREFIX" {
    make -s -C "$ROOT" install DESTDIR="$PWD" PREFIX=/opt
    assert_equal "$(ls opt/bin)" "$(basename -s .c "$ROOT"/src/*.c)"
    assert_equal "$(ls opt/share/man/man1)" "$(basename -a "$ROOT"/man/*.1)"
    [[ -f opt/share/man/man7/clpipe.7 ]]
}

@test "the demo runs its job through the embedded broker" {
    try "$ROOT/scripts/demo"
    assert_exit 0 Building
    assert_equal "$(grep '"rank"' <<<"$output")" "$(cl-gen clicks -n 100000 |
        cl-filter -w "behavior = 'buy'" | cl-agg -k category_id,item_id -s 'count(*) as n' --final |
        cl-topn -o 'n desc, cast(item_id as bigint)' -n 5 --final | cl-filter -s '*, 1 as rank')"
}
