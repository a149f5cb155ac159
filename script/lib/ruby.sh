# The environments build/ruby/NAME, each with a bin/ruby that finds inprof. NAME is one of RUBIES,
# or `asan` for Ruby 3.4 with an inprof that is built with ASan and UBSan.

source script/lib/system_packages.sh
source script/lib/venv.sh
source script/lib/conda.sh
source script/lib/sanitizers.sh

RUBIES=(3.1 3.2 3.3 3.4 4.0)

# On the command line they are called ruby-NAME.
is_ruby() { [[ $1 == ruby-* && " ${RUBIES[*]} " == *" ${1#ruby-} "* && $1 != *" "* ]]; }

want_ruby_build_tools() {
    want_core_libraries
    want_command make make
    if ! has ruby || [[ ! -f $(ruby_config ruby rubyhdrdir)/ruby.h ]]; then wanted+=(ruby ruby-dev); fi
    has micromamba || want_python3
}

# want_gem NAME PACKAGE...: for the system's Ruby.
want_gem() { ruby -e 'gem ARGV[0]' "$1" 2>/dev/null || wanted+=("${@:2}"); }

ruby_config() { "$1" -e 'puts RbConfig::CONFIG.fetch(ARGV[0])' "$2"; }

# Prints the interpreter for NAME, fetching it if need be. Returns non-zero if it cannot be had.
find_ruby() {
    if [[ $1 == asan ]]; then
        find_ruby 3.4
    elif [[ $1 == 3.1 ]] && has ruby && ruby -e 'exit RUBY_VERSION.start_with?("3.1.")'; then
        ruby -e 'puts RbConfig.ruby'
    else
        conda_environment "ruby-$1" "ruby=$1" && echo "$PWD/build/conda/ruby-$1/bin/ruby"
    fi
}

# build_ruby NAME: makes or updates build/ruby/NAME.
build_ruby() {
    local environment=build/ruby/$1 ruby
    ruby=$(find_ruby "$1") || fail "Ruby $1 could not be had from conda-forge"
    # Ruby raises by a jump that ASan does not see, which would leave parts of the stack poisoned.
    [[ $1 != asan ]] || local -x CFLAGS="${CFLAGS:-} $ASAN_FLAGS --param=asan-stack=0"
    mkdir -p "$environment"/{bin,make}
    unless_done "$environment/.inprof" "$PWD $ruby $(ruby_build_inputs | sha256sum)" \
        install_extension "$environment" "$ruby"
}

ruby_build_inputs() {
    echo "${CC:-} ${CPPFLAGS:-} ${CFLAGS:-} ${LDFLAGS:-} ${WERROR:-}"
    find script/lib/ruby.sh include ext/{command,core,preload,python,ruby} -type f -print0 | sort -z | xargs -0 sha256sum
}

install_extension() {
    say "Building inprof into $1"
    (cd "$1/make" && "$2" ../../../../ext/ruby/extconf.rb) &&
        one_build_at_a_time make --silent --directory "$1/make" install \
            OBJECT_DIR=../../../objects sitearchdir=../lib >&2 &&
        write_launcher "$1" ruby "$2" &&
        write_launcher "$1" inprof "$2" "$PWD/exe/inprof"
}

# write_launcher ENVIRONMENT NAME COMMAND...: it sets variables, so that child processes inherit them.
write_launcher() {
    local environment=$PWD/$1 launcher=$1/bin/$2 command=("${@:3}")
    local libraries=$environment/lib:$PWD/lib/ruby bin=$environment/bin
    cat >"$launcher.new" <<END && chmod +x "$launcher.new" && mv "$launcher.new" "$launcher"
#!/bin/sh
export RUBYLIB=${libraries@Q}"\${RUBYLIB:+:\$RUBYLIB}" PATH=${bin@Q}":\$PATH"
exec ${command[*]@Q} "\$@"
END
}

# Prints the flag of each JIT that Ruby NAME was built with.
jits_of() {
    local jit
    for jit in yjit zjit; do
        if [[ $("build/ruby/$1/bin/ruby" "--$jit" --version 2>/dev/null) == *"+${jit^^}"* ]]; then
            echo "--$jit"
        fi
    done
}

# Does all the set-up, then runs a program on Ruby 3.1.
run_ruby_program() {
    want_ruby_build_tools
    install_wanted
    share_objects
    build_ruby 3.1
    build/ruby/3.1/bin/ruby "$@"
}
