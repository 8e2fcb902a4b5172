# The Debian and Ubuntu packages that the scripts need, and how they get the missing ones.
# In PACKAGE:COMMAND, that command on PATH will do instead of the package.
# shellcheck disable=SC2034 # the lists are for the scripts that source this file

BUILD_PACKAGES=(gcc:cc libc6-dev make:make pkg-config:pkg-config
    libcurl4-openssl-dev:curl-config libisal-dev libzstd-dev libmariadb-dev libmimalloc-dev
    libpq-dev libsqlite3-dev
    libcjson-dev libgmp-dev libpcre2-dev librdkafka-dev libunistring-dev libxxhash-dev nettle-dev tzdata)
TEST_PACKAGES=(bats:bats curl:curl
    default-jre-headless:java dpkg-dev jq:jq kcat:kcat mandoc:mandoc
    mariadb-server maven:mvn openssl:openssl postgresql procps:pgrep python3:python3 python3-venv sqlite3:sqlite3 time
    bzip2:bzip2 logrotate lz4:lz4 tmux:tmux xz-utils:xz zip:zip zsh:zsh zstd:zstd)
LINT_PACKAGES=(clang-format:clang-format clang-tidy:clang-tidy flake8:flake8 git:git
    mandoc:mandoc mypy:mypy shellcheck:shellcheck)

has_package() {
    [[ $1 == *:* ]] && command -v "${1#*:}" >/dev/null && return
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "${1%:*}" 2>/dev/null) == installed* ]]
}

install_missing() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "This system has no apt-get. It needs its own packages for: ${*%:*}" >&2
        return
    fi
    for package; do
        has_package "$package" || missing+=("${package%:*}")
    done
    ((${#missing[@]})) || return 0

    echo "Installing missing packages: ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get -qq update >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}
