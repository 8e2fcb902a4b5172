# Turns a tool's --help into its completion. Run it with -v shell=bash or -v shell=zsh.

NR == 1 {
    tool = $2
    if ($3 ~ /^[a-z]+(\|[a-z]+)+$/) {
        operands = $3
        gsub(/\|/, " ", operands)
    }
}

/^Options:/ { in_options = 1; next }
/^$/ { in_options = 0 }
!in_options { next }

# An option's first line: "  -k, --key LIST   help", where all but the long name may be missing.
/^  (-., |    )--/ {
    count++
    letter[count] = $1 ~ /,$/ ? substr($1, 1, 2) : ""
    split(substr($0, 7), columns, /  +/)
    name[count] = argument[count] = columns[1]
    sub(/ .*/, "", name[count])
    sub(/^[^ ]* ?/, "", argument[count])
    help[count] = columns[2]
    next
}

{
    sub(/^ +/, "")
    help[count] = help[count] (help[count] == "" ? "" : " ") $0
}

# The words of a help that reads "a (default), b or c"; otherwise nothing.
function choices(text) {
    sub(/ \(default\)/, "", text)
    if (text !~ /^[a-z0-9-]+(, [a-z0-9-]+)* or [a-z0-9-]+$/)
        return ""
    gsub(/,| or/, "", text)
    return text
}

function is_path(text) {
    return text == "FILE" || text == "DIR"
}

function bash_reply(words) {
    return "mapfile -t COMPREPLY < <(compgen -W '" words "' -- \"$2\")"
}

function print_bash(    i, action, names) {
    print "_" tool "() {"
    print "    case $3 in"
    for (i = 1; i <= count; i++) {
        names = names (i > 1 ? " " : "") name[i]
        if (argument[i] == "")
            continue
        action = is_path(argument[i]) ? "compopt -o default" : ":"
        if (choices(help[i]) != "")
            action = bash_reply(choices(help[i]))
        print "    " (letter[i] == "" ? "" : letter[i] " | ") name[i] ") " action " ;;"
    }
    print "    *)"
    print "        if [[ $2 == -* ]]; then"
    print "            " bash_reply(names)
    print "        else"
    print "            " (operands == "" ? "compopt -o default" : bash_reply(operands))
    print "        fi"
    print "        ;;"
    print "    esac"
    print "}"
    print "complete -F _" tool " " tool
}

# Text for a spec of _arguments, inside single quotes.
function zsh_escape(text) {
    gsub(/\[|\]|:/, "\\\\&", text)
    gsub(/'/, "'\"'\"'", text)
    return text
}

function print_zsh(    i, action, rest) {
    print "#compdef " tool
    print "_arguments -s -S \\"
    for (i = 1; i <= count; i++) {
        action = is_path(argument[i]) ? "_files" : " "
        if (choices(help[i]) != "")
            action = "(" choices(help[i]) ")"
        rest = "[" zsh_escape(help[i]) "]"
        if (argument[i] != "")
            rest = rest ":" zsh_escape(argument[i]) ":" action
        # The star, since --help does not say which options may be repeated.
        if (letter[i] != "")
            print "    '*" letter[i] (argument[i] == "" ? "" : "+") rest "' \\"
        print "    '*" name[i] (argument[i] == "" ? "" : "=") rest "' \\"
    }
    print "    " (operands == "" ? "'*:file:_files'" : "':kind:(" operands ")'")
}

END {
    if (!count)
        exit 1
    if (shell == "zsh")
        print_zsh()
    else
        print_bash()
}
