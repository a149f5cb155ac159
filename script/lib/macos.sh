# Builds for macOS with Zig's compiler, which carries that system's C library as headers and stubs.
# Nothing that it builds can be run here.

source script/lib/python.sh
source script/lib/ruby.sh

ZIG_HOME=build/cross/zig

# write_stub FILE LIBRARY: reads the names of functions, and describes a library that has them.
write_stub() {
    cat >"$1" <<-STUB
	--- !tapi-tbd
	tbd-version: 4
	targets: [ arm64-macos, x86_64-macos ]
	install-name: /usr/lib/$2
	exports:
	  - targets: [ arm64-macos, x86_64-macos ]
	    symbols: [ $(sed 's/^/_/; s/@.*//' | paste -sd,) ]
	...
	STUB
}

# Zig has the headers of macOS's zlib and iconv, but no stubs. This system's msgpack-c serves as Homebrew's.
prepare_macos() {
    mkdir -p "$1"/{include,lib}
    ln -sf /usr/include/msgpack* "$1/include/"
    nm --dynamic --defined-only "$(cc -print-file-name=libz.so)" | awk '$2 == "T" { print $3 }' |
        write_stub "$1/lib/libz.tbd" libz.1.dylib
    printf '%s\n' iconv iconv_open iconv_close | write_stub "$1/lib/libiconv.tbd" libiconv.2.dylib
}

# check_macos PROCESSOR: runs the three real builds, each of which is told that it is on macOS.
check_macos() {
    local root=$PWD/build/cross/macos output=$PWD/build/cross/$1-macos zig product
    make_venv "$ZIG_HOME" python3
    install_requirements "$ZIG_HOME" build
    install_requirements "$ZIG_HOME" cross
    unless_done build/cross/macos/.made "$PWD" prepare_macos "$root"
    rm -rf "$output"/{python,ruby/native.bundle}
    zig=$(echo "$PWD/$ZIG_HOME"/lib/*/site-packages/ziglang/zig)
    export CC="$zig cc -target $1-macos" AR="$zig ar" WERROR=1 ZIG_GLOBAL_CACHE_DIR=$CACHE/zig
    export CPPFLAGS="-idirafter $root/include" CFLAGS="-O0 -g0 -fno-sanitize=all" LDFLAGS="-L$root/lib"

    make --silent --jobs "$(nproc)" SYSTEM=darwin BUILD="$output/c" all

    # The interpreters' headers are this system's. Without an extension, each build makes a stand-in.
    "$ZIG_HOME/bin/python" -c 'import runpy, setuptools.command.build_ext, sys
sys.platform = "darwin"; runpy.run_path("setup.py")' \
        --quiet build_ext --build-lib "$output/python"

    mkdir -p "$output/ruby"
    CPPFLAGS+=" -DHAVE_STRLCPY -DHAVE_STRLCAT" # The configuration of a Ruby for macOS has these.
    ruby -C "$output/ruby" -W0 -e 'RUBY_PLATFORM = "darwin"; load ARGV[0]' "$PWD/ext/ruby/extconf.rb"
    make --silent -C "$output/ruby"

    for product in "$output"/{c/inprof,python/inprof/_native*.so,ruby/native.bundle}; do
        [[ $(od -An -N4 -tx4 "$product") == *feedfacf ]] || fail "$product is no binary for macOS"
    done
}
