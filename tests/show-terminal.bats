#!/usr/bin/env bats
# cl-show on a real terminal: a shell in tmux, on a socket of the test's own.
# shellcheck disable=SC2016 # the shell in the terminal expands them

load helpers

terminal() {
    tmux -u -f /dev/null -S socket "$@"
}

setup() {
    common_setup
    mkfifo feed
    terminal new-session -d -x 60 -y 12 "env -u NO_COLOR PS1='$ ' HISTFILE= LC_ALL=C bash --norc" 3>&-
    type_line 'stty -g >modes-before'
    wait_until test -s modes-before
}

teardown() {
    terminal kill-server
}

type_line() {
    terminal send-keys "$1" Enter
}

# start COMMAND: runs it in the terminal. What `send` writes goes to the pipe `feed`.
start() {
    exec {feed}<>feed
    type_line "clear; $1"
}

send() {
    lines "$@" >&"$feed"
}

end_input() {
    exec {feed}>&-
}

# The screen without its marks, its empty lines and the pace at the end of the status line.
screen() {
    terminal capture-pane -p | sed 's/^•/ /; s| · [0-9,]*/s.*||; /^$/d'
}

screen_is() {
    [[ $(screen) == "$(lines "$@")" ]]
}

expect_screen() {
    wait_until screen_is "$@" || assert_equal "$(screen)" "$(lines "$@")"
}

shows() {
    [[ $(terminal capture-pane -p -e) == *"$1"* ]]
}

lacks() {
    ! shows "$1"
}

at_prompt() {
    [[ $(screen | tail -n 1) == '$' ]]
}

# assert_ended STATUS: the shell is back, and the terminal is as it was.
assert_ended() {
    wait_until at_prompt
    assert_equal "$(terminal display-message -p '#{cursor_flag} #{wrap_flag}')" '1 1'
    type_line 'echo $? >status; stty -g >modes-after'
    wait_until test -s modes-after
    assert_equal "$(<status)" "$1"
    cmp modes-before modes-after
}

@test "the table updates in place, marks a change for a while, and stays at the end" {
    start 'cl-show feed'
    send '+I {"k":"李雷","n":5}' '+I {"k":"a","n":2}'
    expect_screen '  k     n' '  ────  ─' '  a     2' '  李雷  5' '  2 rows · 2 records'
    wait_until lacks •
    terminal pipe-pane 'cat >raw'
    terminal send-keys Enter
    send '-U {"k":"a","n":2}' '+U {"k":"a","n":30}'
    expect_screen '  k      n' '  ────  ──' '  a     30' '  李雷   5' '  2 rows · 4 records'
    wait_until grep -q '•.* a ' raw
    run -1 grep '•.*李雷' raw
    end_input
    expect_screen '  k      n' '  ────  ──' '  a     30' '  李雷   5' '  2 rows · 4 records' '$' '$'
    assert_ended 0
}

@test "a resize refits the table, which says what is cut" {
    start 'cl-show -o n feed'
    send '{"n":'{1..5}',"name":"a name that is rather long","x":0.333333333,"y":"the last one"}'
    wait_until shows '5 rows · 5 records'
    terminal resize-window -x 38 -y 7
    expect_screen '  n  name                           x' '  ─  ──────────────────────  ────────' \
        '  1  a name that is rather…  0.33333…' '  2  a name that is rather…  0.33333…' \
        '  3  a name that is rather…  0.33333…' '  first 3 of 5 rows · 3 of 4 columns…'
    terminal resize-window -x 2 -y 1
    terminal resize-window -x 70 -y 12
    wait_until shows '5  a name that is rather long  0.333333333  the last one'
    end_input
    assert_ended 0
}

@test "Ctrl-C during a flood leaves the last table, and no complaint" {
    start "cl-gen clicks | cl-agg -k user_id -s 'count(*) as n' | cl-show -o 'n desc'"
    wait_until shows 'first 8 of'
    terminal send-keys C-c
    wait_until shows 'interrupted · first 7 of'
    wait_until at_prompt
    shows user_id
    lacks incomplete
    assert_ended 130
}

@test "SIGTERM leaves the terminal as it was" {
    start "bash -c 'echo \$\$ >pid; exec cl-show feed'"
    send '{"a":1}'
    wait_until shows '1 row'
    kill "$(<pid)"
    wait_until shows 'interrupted · 1 row'
    assert_ended 143
}

@test "Ctrl-Z gives the terminal back, and fg takes it again" {
    start 'cl-show feed'
    send '{"a":1}'
    wait_until shows '1 row'
    terminal send-keys C-z
    wait_until shows 'suspended · 1 row'
    assert_ended 148
    type_line 'clear; fg >/dev/null'
    send '{"a":2}'
    expect_screen '  a' '  ─' '  1' '  2' '  2 rows · 2 records'
    end_input
    rm modes-after
    assert_ended 0
}

@test "a failed stage's message stays on the screen, above a table marked as incomplete" {
    start "cl-agg -s 'sum(a) as s' feed | cl-show"
    send '{"a":1}'
    wait_until shows '1 row'
    send '{"a":"x"}'
    expect_screen 'cl-agg: feed:2: a is "x", not a number' '  s' '  ─' '  1' \
        '  incomplete · 1 row · 1 record' 'cl-show: the input is incomplete, because cl-agg failed' '$'
    assert_ended 1
}

@test "many facts show the newest, or the best, in little memory" {
    seq 300000 | sed 's/.*/{"n":&}/' >in
    start 'cl-show --stats in 2>stats'
    expect_screen '       n' '  ──────' '  '{299994..300000} \
        '  last 7 of 300,000 rows · 300,000 records' '$'
    jq -e '.state_bytes < 4000000' stats
    type_line "clear; cl-show -o 'abs(n - 100003), n' in"
    expect_screen '       n' '  ──────' '  10000'{3,2,4,1,5,0,6} \
        '  first 7 of 300,000 rows · 300,000 records' '$'
}

@test "a sorted table that was drawn all along ends with the batch answer" {
    cl-gen clicks -n 40000 | cl-agg -k user_id -s 'sum(price) as n' | cl-filter -w 'n < 150' >in
    start "cl-show -o 'n desc, user_id' feed"
    head -n 1000 in >&"$feed"
    wait_until shows 'first 8 of'
    tail -n +1001 in >&"$feed"
    end_input
    wait_until shows 'first 7 of'
    assert_equal "$(screen | sed -n 3,9p | awk '{print $1, $2}')" \
        "$(cl-topn -o 'n desc, user_id' -n 7 --final in | jq -r '"\(.user_id) \(.n)"')"
}

@test "NO_COLOR turns styles off" {
    given '{"n":1}'
    start 'cl-show --bar n in'
    wait_until shows '1 row'
    shows $'\e[36m█'
    type_line 'clear; NO_COLOR=1 cl-show --bar n in in'
    wait_until shows '2 rows'
    lacks $'\e'
}
