#include "child_environment.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tree/preload_protocol.h"

/* It names lib/boot/ruby/rbconfig/sizeof.rb. */
#define RUBY_REQUIRE " -rrbconfig/sizeof"

enum {
    MOST_CHANGES = 3,
    MOST_PIECES = 5,
    MOST_STACK = 64 << 10, /* an environment whose copy would take more is left as it is */
    SPARE_STACK = 4 << 10, /* for the C library's exec or spawn, below the copy */
    SMALLEST_PAGE = 4 << 10
};

/* It is the start of a string. */
typedef struct piece {
    const char *text;
    size_t size;
} piece;

/* It gives a variable the value that its pieces make. */
typedef struct change {
    const char *name;
    piece pieces[MOST_PIECES];
} change;

const char *inp_value_in(const char *assignment, const char *name) {
    size_t size = strlen(name);
    return strncmp(assignment, name, size) == 0 && assignment[size] == '=' ? assignment + size + 1
                                                                           : NULL;
}

const char *inp_variable_in(char *const *environment, const char *name) {
    const char *value = NULL;
    for (char *const *slot = environment; slot && *slot && !value; slot++)
        value = inp_value_in(*slot, name);
    return value;
}

static piece whole(const char *text) {
    return (piece){text, text ? strlen(text) : 0};
}

/* The entry goes last, since some of a program's own must come first. */
static change append(char *const *environment, const char *name, const char *separator,
                     piece entry) {
    piece old = whole(inp_variable_in(environment, name));
    return (change){name, {old, {separator, old.size > 0}, entry}};
}

/* Another `inprof run` may have put its own library there. A listing of libraries shows none of
 * ours. */
static size_t plan_preloading(char *const *environment, change *changes) {
    const char *preloaded = inp_variable_in(environment, "LD_PRELOAD");
    if (!inp_variable_in(environment, INP_PRELOAD_VARIABLE) ||
        (preloaded && strstr(preloaded, INP_PRELOADED_LIBRARY)) ||
        inp_variable_in(environment, "LD_TRACE_LOADED_OBJECTS"))
        return 0;
    const char *path = inp_self()->path, *slash = strrchr(path, '/');
    bool has_space = slash && strchr(path, ' '); /* LD_PRELOAD has no quotes */
    changes[0] = append(environment, "LD_PRELOAD", ":", whole(has_space ? slash + 1 : path));
    if (has_space)
        changes[1] = append(environment, "LD_LIBRARY_PATH", ":", (piece){path, slash - path});
    return 1 + has_space;
}

/* It gives where the options that lead to the shim begin in `options`, or NULL. */
static const char *find_shim(const char *options, const char *shims) {
    const char *at = options ? strstr(options, shims) : NULL;
    return at && at >= options + strlen("-I") &&
                   strncmp(at + strlen(shims), RUBY_REQUIRE, strlen(RUBY_REQUIRE)) == 0
               ? at - strlen("-I")
               : NULL;
}

/* RUBYLIB does not reach a Ruby that has no RubyGems, and may have been replaced. The shim takes
 * these options out again, unless its Ruby ignores RUBYOPT. A privileged Ruby would die of them, so
 * only a Ruby that has these hooks may hold them: any other program might start such a one. */
static size_t plan_ruby_options(const inp_executable *program, char *const *environment,
                                change *changes) {
    const char *shims = inp_variable_in(environment, INP_RUBY_SHIMS_VARIABLE);
    if (!shims || strpbrk(shims, " \t\n\v\f\r")) return 0; /* RUBYOPT has no quotes */
    const char *options = inp_variable_in(environment, "RUBYOPT"), *own = find_shim(options, shims);
    bool is_wanted = program->is_ruby && program->loads_library;
    if (own && !is_wanted) {
        const char *rest = own + strlen("-I") + strlen(shims) + strlen(RUBY_REQUIRE);
        changes[0] = (change){"RUBYOPT", {{options, own - options}, whole(rest)}};
        return 1;
    }
    if (own || !is_wanted || syscall(SYS_faccessat, AT_FDCWD, shims, R_OK | X_OK) != 0) return 0;
    changes[0] = append(environment, "RUBYOPT", " ", whole("-I"));
    changes[0].pieces[3] = whole(shims);
    changes[0].pieces[4] = whole(RUBY_REQUIRE);
    return 1;
}

/* It copies the piece to `to + at` unless `to` is NULL, and gives where it ends. */
static size_t put(char *to, size_t at, piece part) {
    if (to && part.size) memcpy(to + at, part.text, part.size);
    return at + part.size;
}

/* It writes the assignment unless `to` is NULL, and gives its size with the NUL. */
static size_t assign(const change *self, char *to) {
    size_t size = put(to, put(to, 0, whole(self->name)), whole("="));
    for (size_t i = 0; i < MOST_PIECES; i++)
        size = put(to, size, self->pieces[i]);
    return put(to, size, (piece){"", 1});
}

static bool is_replaced(const char *assignment, const change *changes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (inp_value_in(assignment, changes[i].name)) return true;
    return strncmp(assignment, INP_PLACEHOLDER, strlen(INP_PLACEHOLDER)) == 0;
}

/* A thread's stack ends in a guard page. The kernel tells of one by EFAULT, when it is asked to
 * read a signal mask there, before it refuses the operation. */
static bool has_stack_for(size_t size) {
    if (size > MOST_STACK) return false;
    stack_t signal_stack = {0};
    size_t top = (size_t)&signal_stack, bottom = top - size - SPARE_STACK;
    syscall(SYS_sigaltstack, NULL, &signal_stack);
    if (signal_stack.ss_flags & SS_ONSTACK) return bottom >= (size_t)signal_stack.ss_sp;
    for (size_t page = top & -(size_t)SMALLEST_PAGE; page > bottom; page -= SMALLEST_PAGE)
        if (syscall(SYS_rt_sigprocmask, -1, page - sizeof(long), NULL, sizeof(long)) != 0 &&
            errno == EFAULT)
            return false;
    return true;
}

int inp_with_child_environment(const inp_executable *program, char *const *environment,
                               inp_child_env_user *use, void *context) {
    change changes[MOST_CHANGES];
    size_t count = program->loads_library ? plan_preloading(environment, changes) : 0;
    count += plan_ruby_options(program, environment, changes + count);

    size_t slots = count + 1, text_size = 0;
    for (char *const *slot = environment; count && *slot; slot++)
        slots++;
    for (size_t i = 0; i < count; i++)
        text_size += assign(&changes[i], NULL);
    if (count == 0 || !has_stack_for(slots * sizeof(char *) + text_size))
        return use(environment, (char *const[]){NULL}, context);

    char **copy = (char **)alloca(slots * sizeof *copy), *text = alloca(text_size);
    size_t kept = 0;
    for (size_t i = 0; i + count + 1 < slots && environment[i]; i++)
        if (!is_replaced(environment[i], changes, count)) copy[kept++] = environment[i];
    for (size_t i = 0; i < count; i++) {
        copy[kept + i] = text;
        text += assign(&changes[i], text);
    }
    copy[kept + count] = NULL;
    return use(copy, copy + kept, context);
}
