# Installs system packages. The want_* functions note what is missing; install_wanted fetches it.

wanted=()

# want_command COMMAND PACKAGE...
want_command() { has "$1" || wanted+=("${@:2}"); }

# want_header HEADER PACKAGE...
want_header() {
    # shellcheck disable=SC2086 # Both variables hold several words.
    ${CC:-cc} ${CPPFLAGS:-} -E - <<<"#include <$1>" &>/dev/null || wanted+=("${@:2}")
}

# want_library SONAME PACKAGE...
want_library() { [[ $(PATH=$PATH:/sbin ldconfig -p) == *"$1 "* ]] || wanted+=("${@:2}"); }

want_core_libraries() {
    want_header stdio.h gcc libc6-dev
    want_command ccache ccache
    want_header msgpack.h libmsgpack-c-dev
    want_header zlib.h zlib1g-dev
    want_header libunwind.h libunwind-dev
    want_header elfutils/libdwfl.h libdw-dev
    want_command curl curl # For libcurl, whose own package is named otherwise in each release.
}

want_core_test_tools() {
    want_command make make
    want_command pkg-config pkg-config
    want_header cmocka.h libcmocka-dev
    want_header curl/curl.h libcurl4-openssl-dev
}

install_wanted() {
    ((${#wanted[@]} > 0)) || return 0
    mapfile -t wanted < <(printf '%s\n' "${wanted[@]}" | sort -u)
    has apt-get || fail "there is no apt-get: install this system's equivalents of ${wanted[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    if ((EUID != 0)); then
        has sudo || fail "there is no sudo: as root, run apt-get install ${wanted[*]}"
        apt=(sudo "${apt[@]}")
    fi

    # Two scripts may be setting up at once, and apt-get update does not wait for its lock.
    mkdir -p build/locks
    apt=(flock --close build/locks/apt "${apt[@]}")

    say "Installing system packages: ${wanted[*]}"
    # One dead third-party source fails the update, yet the install may well succeed.
    "${apt[@]}" update >&2 || true
    # Before Debian 13 and Ubuntu 24.04, msgpack-c's package has another name.
    if [[ $(apt-cache show libmsgpack-c-dev 2>/dev/null) != *Version:* ]]; then
        wanted=("${wanted[@]/libmsgpack-c-dev/libmsgpack-dev}")
    fi
    "${apt[@]}" install -y --no-install-recommends "${wanted[@]}" >&2 ||
        fail "could not install ${wanted[*]}"
    wanted=()
}
