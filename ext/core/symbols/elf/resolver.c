#include "symbols/resolver.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "files/linux/library.h"
#include "symbols/elf/lookup_process.h"

/* The number of open modules is limited, since each holds descriptors. */
enum { MOST_MODULES_OPEN = 200 };

typedef struct module_state {
    uint32_t slot;   /* This is its index among the open modules plus one, or 0 if it is closed. */
    bool has_failed; /* A lookup process died while it read this module. */
} module_state;

struct inp_resolver {
    inp_lookup own;
    inp_lookup_process process; /* It does root's lookups if the profile is another user's. */
    inp_buffer modules;         /* This holds a module_state for each key. */
    uint32_t open_count;
    inp_buffer users; /* This holds each inp_user for whom the open modules were opened. */
    inp_buffer question, answer;
};

static inprof_error obstacle;

static void load_libdw(void) {
    const char *failure = inp_libdw_load();
    if (failure)
        inp_fail(&obstacle, INPROF_UNSUPPORTED,
                 "native frames have no names without libdw (libdw1 on Debian): %s", failure);
}

const char *inp_resolver_obstacle(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_libdw);
    return obstacle.kind ? obstacle.message : NULL;
}

inp_resolver *inp_resolver_new(void) {
    return calloc(1, sizeof(inp_resolver));
}

static void close_all(inp_resolver *self) {
    for (size_t i = 0; i < INP_COUNT(self->modules, module_state); i++)
        INP_ITEMS(self->modules, module_state)[i].slot = 0;
    inp_lookup_close(&self->own);
    inp_lookup_process_end(&self->process);
    self->open_count = 0;
}

static module_state *state_of(inp_resolver *self, uint64_t key) {
    while (INP_COUNT(self->modules, module_state) < key)
        if (!inp_buffer_append(&self->modules, &(module_state){0}, sizeof(module_state)))
            return NULL;
    return INP_ITEMS(self->modules, module_state) + key - 1;
}

/* A module that was opened with one user's rights must not serve another user. The list of a
 * profile's users only grows. */
static bool make_room(inp_resolver *self, inp_users users, const module_state *module) {
    if (self->own.users.count == users.count &&
        (module->slot || self->open_count < MOST_MODULES_OPEN))
        return true;
    close_all(self);
    inp_buffer_clear(&self->users);
    inp_buffer_append(&self->users, users.list, users.count * sizeof *users.list);
    self->own.users =
        (inp_users){INP_ITEMS(self->users, inp_user), INP_COUNT(self->users, inp_user)};
    return !self->users.failed;
}

/* If the profile has several users, the lookup process runs as none of them, so that none gains
 * another's rights. */
static void ask_process(inp_resolver *self, module_state *module, inp_answer *answer) {
    const inp_user *user = self->own.users.count == 1 ? self->own.users.list : &inp_nobody;
    bool runs = self->process.pid || inp_lookup_process_start(&self->process, user);
    if (runs &&
        inp_lookup_process_ask(&self->process, inp_buffer_text(&self->question), &self->answer) &&
        inp_answer_read(inp_buffer_text(&self->answer), answer))
        return;
    *answer = (inp_answer){.problem = runs ? "could not be parsed: its frames have no names"
                                           : "is not read, since root cannot become the user whose "
                                             "profile this is: its frames have no names"};
    module->has_failed = true;
    close_all(self);
}

bool inp_resolver_ask(inp_resolver *self, inp_users users, const inp_module_info *module,
                      uint64_t address, inp_answer *answer) {
    *answer = (inp_answer){0};
    module_state *state = state_of(self, module->key);
    if (state && state->has_failed) return true;
    if (!state || !make_room(self, users, state)) return false;

    bool is_new = !state->slot;
    if (is_new) state->slot = ++self->open_count;
    inp_buffer_clear(&self->question);
    inp_buffer_clear(&self->answer);
    inp_question_write(state->slot - 1, is_new ? module : NULL, address, &self->question);
    if (self->question.failed) return false;

    if (self->process.pid || (geteuid() == 0 && users.count)) {
        ask_process(self, state, answer);
        return true;
    }
    return inp_lookup_answer(&self->own, inp_buffer_text(&self->question), &self->answer) &&
           inp_answer_read(inp_buffer_text(&self->answer), answer);
}

void inp_resolver_free(inp_resolver *self) {
    if (!self) return;
    close_all(self);
    inp_buffer_free(&self->modules);
    inp_buffer_free(&self->users);
    inp_buffer_free(&self->question);
    inp_buffer_free(&self->answer);
    free(self);
}

static char *(*demangle_cpp)(const char *symbol, char *room, size_t *size, int *status);

static void load_cpp_demangler(void) {
    inp_library_import("libstdc++.so.6", &(inp_import){"__cxa_demangle", (void *)&demangle_cpp}, 1,
                       NULL);
}

char *inp_resolver_demangle_cpp(const char *symbol) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_cpp_demangler);
    return demangle_cpp ? demangle_cpp(symbol, NULL, NULL, NULL) : NULL;
}
