# Builds and runs code under the sanitizers.

# shellcheck disable=SC2034 # The builds of the bindings use it.
ASAN_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all"

# Older sanitizers, such as those of gcc 12 and 13, crash under the address randomisation of new kernels.
with_fixed_addresses() {
    if setarch -R true 2>/dev/null; then setarch -R "$@"; else "$@"; fi
}

# with_asan COMMAND...: for an interpreter that loads a sanitized inprof, but is not sanitized itself.
# Interpreters do not free all at exit, and they handle faults themselves, on a stack of their own.
with_asan() {
    LD_PRELOAD=$(cc -print-file-name=libasan.so) UBSAN_OPTIONS=print_stacktrace=1 \
        ASAN_OPTIONS=detect_leaks=0:handle_segv=0:handle_sigbus=0:use_sigaltstack=0:verify_asan_link_order=0 \
        with_fixed_addresses "$@"
}
