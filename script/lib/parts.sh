# The parts of script/test. Each has want_PART for its system packages, build_PART, and start_PART,
# which starts its steps. $in_full and $pytest_arguments come from script/test.

source script/lib/python.sh
source script/lib/ruby.sh
source script/lib/viewers.sh

# What every Python runs besides the tests marked `exact`.
PYTHON_VERSION_TESTS=(test/python/*/test_{layout,api,tags,tag_process,symbols,frames,modes,wrappers,lazy_imports,pools,carry}.py)
QUICK_PYTHON_TESTS=("${PYTHON_VERSION_TESTS[@]}" test/python/*/test_{options,bad_input,views,docs}.py)
PYTHONS_WITH_A_JIT=(3.13 3.14 3.15)
# Their environments get PyInstaller, as test/frozen expects.
FREEZERS=(3.12 3.14)
# It has the newest RubyGems and Bundler.
RUBY_THAT_INSTALLS=4.0
WHEEL_FOR=3.14

# For each run that must have the machine to itself: its name and the arguments of run_pytest, quoted.
statistics=()

# run_pytest PYTHON MARKS ARGUMENT...
run_pytest() {
    local status=0 launcher=()
    if [[ $1 == asan || $* == *build/ruby/asan/* ]]; then launcher=(with_asan); fi
    in_python "$1" "${launcher[@]}" pytest -q -p no:cacheprovider -m "$2" "${@:3}" "${pytest_arguments[@]}" ||
        status=$?
    # That status means that no test was selected, which only the user's own choice may bring about.
    ((status == 0 || (status == 5 && ${#pytest_arguments[@]} > 0)))
}

# start_pytest NAME PYTHON MARKS ARGUMENT...: starts all those tests but the statistical ones.
start_pytest() {
    local marks="($3) and not statistics"
    $in_full || marks+=" and not release"
    start_step "$1" run_pytest "$2" "$marks" "${@:4}"
}

# queue_statistics NAME PYTHON MARKS ARGUMENT...
queue_statistics() {
    local marks="($3) and statistics" words
    $in_full || marks+=" and not release"
    words=("$1: statistics" "$2" "$marks" "${@:4}")
    statistics+=("${words[*]@Q}")
}

run_statistics() {
    local quoted words
    for quoted in "${statistics[@]}"; do
        eval "words=($quoted)"
        step "${words[0]}" run_pytest "${words[@]:1}"
    done
}

ALL="once or not once"

want_shared_tools() {
    want_python_build_tools
    want_ruby_build_tools
    want_core_test_tools
    want_command nm binutils
    want_command c++ g++
    want_command openssl openssl
    want_command go golang-go
    want_command git git
    want_command tmux tmux
    want_library libjemalloc.so.2 libjemalloc2
    want_library libtcmalloc_minimal.so.4 libtcmalloc-minimal4
    want_gem async ruby-async
}

# Recent Go compiles pprof on first use, which must not count against a test's time limit.
build_pprof() { go tool -n pprof >/dev/null; }

want_core() {
    want_core_libraries
    want_core_test_tools
}

# make_core SANITIZERS TARGET...: with the packages' flags, so that it shares their objects.
make_core() {
    with_fixed_addresses make --silent -f Makefile -f test/fuzz/targets.mk BUILD="build/tests${1:+-${1%,*}}" \
        CPPFLAGS="${CPPFLAGS:-} -DINPROF_API=" WERROR="${WERROR#0}" SANITIZE="$1" "${@:2}"
}

build_plain_core() { one_build_at_a_time make_core "" --jobs "$(nproc)" tests; }

build_core() {
    build_plain_core
    one_build_at_a_time make_core address,undefined --jobs "$(nproc)" tests replayers
    one_build_at_a_time make_core thread --jobs "$(nproc)" tests
}

test_core() {
    local log=${FAILURES_FILE%/*}/log
    if $in_full && [[ -z $1 ]]; then local -x TEST_EVENTS=100000; fi # See test_event_mix.c.
    make_core "$1" check 2>&1 | tee "$log" || {
        grep -E '^\[ +(ERROR|LINE|FAILED) +\]|^SUMMARY|runtime error' "$log" >>"$FAILURES_FILE"
        return 1
    }
    sed -n 's/^\[  SKIPPED \] \([a-z0-9_]*\)$/\1/p' "$log" | sort -u | check_skips "${1:+ under $1}"
}

# check_skips SUFFIX: reads the names of the C tests that were skipped.
check_skips() {
    local name status=0
    while read -r name; do
        if [[ ${CI:-} == true ]] && ! grep -qxF "$name$1" test/skips.txt; then
            echo "$name$1 was skipped, and is not in test/skips.txt" | tee -a "$FAILURES_FILE"
            status=1
        fi
    done
    return "$status"
}

start_core() {
    start_step "core under TSan" test_core thread
    start_step "core under ASan and UBSan" test_core address,undefined
    start_step "core" test_core ""
    start_step "fuzz targets on their seeds" make_core address,undefined replay
}

start_system() {
    start_pytest "Python system: test/shared" system "$ALL" test/shared
    start_pytest "Python system: test/python" system "$ALL" test/python
    queue_statistics "Python system" system "$ALL"
}

# test_lines.py proves that the JIT is on, and fails if the interpreter has none.
test_python_jit() {
    PYTHON_JIT=1 run_pytest "$1" "exact and not once and not statistics"
}

start_python() {
    local name="Python ${1/asan/under ASan and UBSan}"
    if $in_full && [[ $1 != asan ]]; then
        start_pytest "$name" "$1" "not once"
        queue_statistics "$name" "$1" "not once"
        [[ " ${PYTHONS_WITH_A_JIT[*]} " != *" $1 "* ]] || start_step "$name with its JIT" test_python_jit "$1"
    else
        start_pytest "$name" "$1" "not once" --exact-or "${PYTHON_VERSION_TESTS[*]}"
    fi
}

# run_minitest NAME FILE...
run_minitest() {
    local launcher=()
    [[ $1 != asan ]] || launcher=(with_asan)
    "${launcher[@]}" "build/ruby/$1/bin/ruby" -w -Itest/ruby -e 'require "./#{ARGV.shift}" until ARGV.empty?' "${@:2}"
}

# start_minitest NAME RUBY INSTALLS
start_minitest() {
    local file files=()
    for file in test/ruby/*/*_test.rb; do
        if [[ $file != */install_test.rb ]] || $3; then files+=("$file"); fi
    done
    ((${#pytest_arguments[@]} > 0)) || start_step "$1: test/ruby" run_minitest "$2" "${files[@]}"
}

start_ruby() {
    local name="Ruby ${1/asan/under ASan and UBSan}" ruby=build/ruby/$1/bin/ruby jit jits=("") installs=false
    [[ $1 == asan ]] || mapfile -t -O 1 jits < <(jits_of "$1")
    for jit in "${jits[@]}"; do
        local marks="exact and not once" title="$name${jit:+ $jit}" arguments=(test/shared --ruby "$ruby${jit:+ $jit}")
        if [[ $1$jit == 3.1 ]]; then
            marks=$ALL
        elif $in_full && [[ $1 != asan ]]; then
            marks="not once"
        fi
        start_pytest "$title: test/shared" system "$marks" "${arguments[@]}"
        [[ $marks == exact* ]] || queue_statistics "$title" system "$marks" "${arguments[@]}"
    done
    if [[ $1 == "$RUBY_THAT_INSTALLS" ]] || { $in_full && [[ $1 != asan ]]; }; then installs=true; fi
    start_minitest "$name" "$1" "$installs"
}

want_servers() {
    local gem
    want_shared_tools
    want_command redis-server redis-server
    want_gem puma puma
    want_gem concurrent-ruby ruby-concurrent
    want_gem parallel ruby-parallel
    for gem in rack sinatra sidekiq railties actionpack activejob protocol-http; do want_gem "$gem" "ruby-$gem"; done
}

build_servers() { build_python system servers; }

start_servers() {
    start_pytest servers system "$ALL" test/servers
    queue_statistics servers system "$ALL" test/servers
}

start_viewers() { start_pytest viewers system "$ALL" test/viewers; }

want_frozen() {
    want_command objdump binutils
    want_command musl-gcc musl-tools
    [[ $(uname -m) != x86_64 || -e /lib/ld-linux.so.2 ]] || wanted+=(libc6-i386)
}

build_frozen() {
    local name
    for name in "${FREEZERS[@]}"; do build_python "$name" frozen; done
}

start_frozen() { start_pytest frozen system "$ALL" test/frozen; }

build_numeric() {
    build_python system numeric
    if $in_full; then build_python numba test; fi
}

start_numeric() {
    start_pytest numeric system "$ALL" test/numeric
    queue_statistics numeric system "$ALL" test/numeric
    if $in_full; then
        start_pytest "conda-forge's Numba" numba "$ALL" test/numeric/test_numba.py
        queue_statistics "conda-forge's Numba" numba "$ALL" test/numeric/test_numba.py
    fi
}

build_packages() {
    if $in_full; then script/package; else script/package "$WHEEL_FOR"; fi
}

start_packages() { start_pytest packages system "$ALL" test/packages; }

start_macos() { start_step macOS script/cross aarch64-macos x86_64-macos; }

start_soak() { start_step soak script/soak 1; }

start_fuzz() { start_step fuzz script/fuzz; }

build_quick() { build_plain_core; }

start_quick() {
    start_pytest "Python system: test/python" system "$ALL" "${QUICK_PYTHON_TESTS[@]}"
    start_pytest "Python system: exact" system exact test/shared
    start_pytest "Ruby 3.1: exact" system exact test/shared --ruby build/ruby/3.1/bin/ruby
    start_step core test_core ""
    start_minitest "Ruby 3.1" 3.1 false
}
