# The environments build/python/NAME, each with inprof installed. NAME is one of PYTHONS, or
# `asan` for the system's Python with an inprof that is built with ASan and UBSan.

source script/lib/system_packages.sh
source script/lib/venv.sh
source script/lib/conda.sh
source script/lib/sanitizers.sh

PYTHONS=(system 3.11 3.12 3.13 3.14 3.14t 3.15)

is_python() { [[ " ${PYTHONS[*]} " == *" $1 "* && $1 != *" "* ]]; }

system_python_is_recent() { python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; }

want_python_build_tools() {
    want_core_libraries
    want_python3
    if has python3 && system_python_is_recent && [[ ! -f $(python_headers python3)/Python.h ]]; then
        wanted+=(python3-dev)
    fi
}

python_headers() { "$1" -c 'import sysconfig; print(sysconfig.get_path("include"))'; }

# Prints the interpreter for NAME, fetching it if need be. Returns non-zero if it cannot be had.
find_python() {
    local name=$1 specs
    case $name in
    system | asan)
        if system_python_is_recent; then echo python3; else find_python 3.13; fi
        return
        ;;
    peers) specs=("python=3.13" "python_abi 3.13.* *_cp313") ;; # The newest that they all read.
    numba) specs=("python=3.13" numba) ;;
    *t) specs=("python=${name%t}" python-freethreading) ;;
    3.11 | 3.12) specs=("python=$name") ;;
    *) specs=("python=$name" "python_abi $name.* *_cp${name/./}") ;; # Not the free-threaded build.
    esac
    conda_environment "python-$name" "${specs[@]}" && echo "build/conda/python-$name/bin/python"
}

# build_python NAME [REQUIREMENTS...]: makes or updates build/python/NAME.
build_python() {
    local environment=build/python/$1 python list
    python=$(find_python "$1") || fail "Python $1 could not be had from conda-forge"
    local sharing=()
    [[ $1 != numba ]] || sharing=(--system-site-packages)
    [[ $1 != asan ]] || local -x CFLAGS="${CFLAGS:-} $ASAN_FLAGS"
    make_venv "$environment" "$python" "${sharing[@]}"
    for list in build "${@:2}"; do install_requirements "$environment" "$list"; done
    unless_done "$environment/.inprof" "$(build_inputs | sha256sum)" install_inprof "$environment"
}

build_python_for_tests() {
    if [[ $1 == *t ]]; then build_python "$1" test; else build_python "$1" test gevent; fi
}

build_inputs() {
    echo "${CC:-} ${CPPFLAGS:-} ${CFLAGS:-} ${LDFLAGS:-} ${WERROR:-}"
    find setup.py pyproject.toml script/native_build include ext/{command,core,preload,python} lib/{boot,python} \
        \( -name __pycache__ -o -name '*.egg-info' -o -name '*.so' \) -prune -o -type f -print0 |
        sort -z | xargs -0 sha256sum
}

install_inprof() {
    say "Building inprof into $1"
    # A fresh staging area, or setuptools would go on shipping files that have been deleted.
    local staging=$1/staging
    rm -rf "$staging" && mkdir "$staging" || return
    printf '[build]\nbuild_base=%s\n[egg_info]\negg_base=%s\n' "$staging" "$staging" >"$staging/cfg"
    DIST_EXTRA_CONFIG=$staging/cfg one_build_at_a_time \
        pip_install "$1" --no-build-isolation --no-index --force-reinstall .
}

# in_python NAME COMMAND...
in_python() {
    local environment=$PWD/build/python/$1
    VIRTUAL_ENV=$environment PATH=$environment/bin:$PATH "${@:2}"
}

# Does all the set-up, then runs a program on the system's Python.
run_python_program() {
    want_python_build_tools
    install_wanted
    share_objects
    build_python system
    in_python system python "$@"
}
