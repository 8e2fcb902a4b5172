# A pipeline whose input stays open, for `load live`. It prints to the files `out` and `err`.

# live_start COMMAND
live_start() {
    mkfifo feed
    pipeline "$1" <feed >out 2>err 3>&- &
    live_pid=$!
    exec {live_feed}>feed
}

live_send() {
    lines "$@" >&"$live_feed"
}

# live_expect LINE...: all the output so far comes to be exactly this.
live_expect() {
    wait_until has_lines out $#
    assert_equal "$(<out)" "$(lines "$@")"
}

# Waits for the pipeline to end by itself, and sets the variables that `try` sets.
# shellcheck disable=SC2034 # the assertions read them
live_wait() {
    status=0
    wait "$live_pid" || status=$?
    output=$(<out)
    stderr=$(<err)
}

live_end() {
    exec {live_feed}>&-
    live_wait
}
