#include "attach/pep768.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "attach/pep768_layout.h"
#include "base/error.h"

enum { OFFSETS_SIZE = 2048, LARGEST_DATA = 64 << 20, PLEASE_STOP = 1 << 5 };

static bool peek(pid_t pid, uintptr_t address, void *to, size_t size) {
    struct iovec local = {to, size}, remote = {(void *)address, size};
    return process_vm_readv(pid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static bool poke(pid_t pid, uintptr_t address, const void *from, size_t size) {
    struct iovec local = {(void *)from, size}, remote = {(void *)address, size};
    return process_vm_writev(pid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static uintptr_t follow(pid_t pid, uintptr_t base, uint64_t offset) {
    uintptr_t word;
    return base && peek(pid, base + offset, &word, sizeof word) ? word : 0;
}

/* _PyRuntime begins with a cookie. Looking for that needs no file, which may be gone by now. */
static uintptr_t find_runtime(const inp_target *target) {
    static const char cookie[] = "xdebugpy";
    errno = 0;
    for (const inprof_range *range = target->data; range < target->data + target->data_count;
         range++) {
        size_t size = range->end - range->start;
        char *copy = size <= LARGEST_DATA ? malloc(size) : NULL;
        const char *found = copy && peek(target->pid, range->start, copy, size)
                                ? memmem(copy, size, cookie, strlen(cookie))
                                : NULL;
        uintptr_t runtime = found ? range->start + (uintptr_t)(found - copy) : 0;
        free(copy);
        if (runtime) return runtime;
    }
    return 0;
}

static bool fail_for_permission(inprof_error *error) {
    return inp_fail(error, INPROF_SYSTEM,
                    "there is no ptrace permission for it. Use sudo, set kernel.yama.ptrace_scope "
                    "to 0 or give its container CAP_SYS_PTRACE; or restart it with the option "
                    "`standby`, which needs none");
}

/* Finals alone: the layout changes between pre-releases. */
static const inp_pep768_layout *layout_of(uint64_t version) {
    for (size_t i = 0; i < INP_LENGTH(inp_pep768_layouts); i++)
        if (version >> 16 == (0x300U | inp_pep768_layouts[i].minor) && (version & 0xf0) == 0xf0)
            return &inp_pep768_layouts[i];
    return NULL;
}

/* The main interpreter is the oldest, and so the last. */
static uintptr_t main_interpreter(pid_t pid, uintptr_t first, uint64_t next_offset) {
    uintptr_t next;
    for (int count = 0; count < 4096 && (next = follow(pid, first, next_offset)); count++)
        first = next;
    return first;
}

static bool request(pid_t pid, uintptr_t thread, const inp_debugger_offsets *offsets,
                    const char *script, inp_pep768_call *call, inprof_error *error) {
    *call = (inp_pep768_call){pid, thread + offsets->support + offsets->is_pending,
                              thread + offsets->support + offsets->script};
    uint8_t breaker; /* its lowest byte alone, so as to undo little that others set meanwhile */
    return (strlen(script) < offsets->script_size &&
            poke(pid, call->script, script, strlen(script) + 1) &&
            poke(pid, call->flag, &(int32_t){1}, sizeof(int32_t)) &&
            peek(pid, thread + offsets->eval_breaker, &breaker, 1) &&
            poke(pid, thread + offsets->eval_breaker, &(uint8_t){breaker | PLEASE_STOP}, 1)) ||
           fail_for_permission(error);
}

bool inp_pep768_call_make(const inp_target *target, const char *script, inp_pep768_call *call,
                          inprof_error *error) {
    pid_t pid = target->pid;
    uint64_t words[OFFSETS_SIZE / sizeof(uint64_t)];
    uintptr_t runtime = find_runtime(target);
    if (!runtime && (errno == EPERM || errno == ENOSYS)) return fail_for_permission(error);
    const inp_pep768_layout *layout =
        runtime && peek(pid, runtime, words, sizeof words) ? layout_of(words[1]) : NULL;
    if (!layout)
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "it is not standing by, and this inprof cannot reach into its version of "
                        "Python. Restart it under `inprof run --standby`");
    inp_debugger_offsets offsets;
    memcpy(&offsets, (const char *)words + layout->debugger, sizeof offsets);
    uintptr_t interpreter =
        main_interpreter(pid, follow(pid, runtime, words[layout->interpreters / sizeof *words]),
                         words[layout->next_interpreter / sizeof *words]);
    uintptr_t thread = follow(pid, interpreter, words[layout->main_thread / sizeof *words]);
    if (!thread)
        return inp_fail(error, INPROF_BAD_STATE, "its Python is starting or ending: try again");
    if ((int32_t)follow(pid, interpreter, offsets.is_enabled) != 1)
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "its Python has remote debugging turned off. Restart it with that on, or "
                        "under `inprof run --standby`");
    return request(pid, thread, &offsets, script, call, error);
}

/* The path shows that this is still the same program, and the same request. */
bool inp_pep768_call_withdraw(const inp_pep768_call *call, const char *script) {
    char found[PATH_MAX];
    int32_t flag;
    size_t size = strlen(script) + 1;
    return peek(call->pid, call->script, found, size) && memcmp(found, script, size) == 0 &&
           peek(call->pid, call->flag, &flag, sizeof flag) && flag == 1 &&
           poke(call->pid, call->flag, &(int32_t){0}, sizeof flag);
}
