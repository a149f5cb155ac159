#include "threads/roster.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "os/thread.h"

/* It goes to the next new thread when its own has ended, and is never freed. */
typedef struct entry {
    struct entry *next;
    _Atomic uintptr_t token;
    _Atomic pid_t id; /* 0 while it is free */
    inp_thread_identity identity;
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry *_Atomic entries;
static atomic_bool is_open;
static pthread_key_t own_entry;
static void (*first_threads_end)(void);

static void release(entry *self) {
    self->token = 0;
    self->id = 0;
}

static void say_goodbye(void *own) {
    pid_t id = inp_thread_id();
    pthread_mutex_lock(&lock);
    if (((entry *)own)->id == id) release(own);
    pthread_mutex_unlock(&lock);
    if (is_open && id == getpid()) first_threads_end();
}

bool inp_roster_open(void (*on_first_threads_end)(void)) {
    if (!first_threads_end && pthread_key_create(&own_entry, say_goodbye) != 0) return false;
    first_threads_end = on_first_threads_end;
    is_open = true;
    return true;
}

void inp_roster_close(void) {
    pthread_mutex_lock(&lock);
    is_open = false;
    for (entry *each = entries; each; each = each->next)
        release(each);
    pthread_mutex_unlock(&lock);
}

bool inp_roster_is_open(void) {
    return is_open;
}

static entry *find_or_add(pid_t id) {
    entry *spare = NULL;
    for (entry *each = entries; each; each = each->next) {
        if (each->id == id) return each;
        if (each->id == 0) spare = each;
    }
    if (!spare && (spare = calloc(1, sizeof *spare))) {
        spare->next = entries;
        entries = spare;
    }
    if (!spare) return NULL;
    spare->identity = (inp_thread_identity){0};
    spare->id = id;
    return spare;
}

/* Holds the lock if it returns an entry. */
static entry *lock_entry(pid_t id) {
    if (!is_open || (id != 0 && !inp_thread_exists(id))) return NULL;
    entry *own = id ? NULL : pthread_getspecific(own_entry);
    pid_t wanted = id ? id : inp_thread_id();
    bool is_new = id == 0 && !(own && own->id == wanted);
    inprof_range stack = is_new ? inp_thread_own_stack() : (inprof_range){0};
    pthread_mutex_lock(&lock);
    entry *found = !is_open ? NULL : own && own->id == wanted ? own : find_or_add(wanted);
    if (found && is_new) {
        found->identity.stack = stack;
        pthread_setspecific(own_entry, found);
    }
    if (!found) pthread_mutex_unlock(&lock);
    return found;
}

void inp_roster_announce(void) {
    const entry *own = is_open ? pthread_getspecific(own_entry) : NULL;
    if (!(own && own->id) && lock_entry(0)) pthread_mutex_unlock(&lock);
}

void inp_roster_name(pid_t id, inprof_text name) {
    entry *found = lock_entry(id);
    if (!found) return;
    char *text = found->identity.name;
    text[inp_text_repair(name, text, INP_THREAD_NAME_SIZE - 1, NULL)] = '\0';
    pthread_mutex_unlock(&lock);
}

bool inp_roster_bind(pid_t id, uintptr_t token) {
    entry *found = lock_entry(id);
    if (!found) return false;
    found->token = token;
    pthread_mutex_unlock(&lock);
    return true;
}

void inp_roster_visit(void (*visit)(pid_t id, const inp_thread_identity *identity, void *context),
                      void *context) {
    for (entry *each = is_open ? entries : NULL; each; each = each->next) {
        pthread_mutex_lock(&lock);
        /* A thread that never spoke for itself says no goodbye. */
        if (each->id && !inp_thread_exists(each->id)) release(each);
        each->identity.token = each->token;
        if (each->id) visit(each->id, &each->identity, context);
        pthread_mutex_unlock(&lock);
    }
}

void inp_roster_tokens(void (*visit)(uintptr_t token)) {
    for (const entry *each = entries; each; each = each->next) {
        uintptr_t token = each->token;
        if (token) visit(token);
    }
}

void inp_roster_forget_in_child(pid_t forking_thread) {
    pthread_mutex_init(&lock, NULL);
    for (entry *each = entries; each; each = each->next) {
        if (each->id == forking_thread)
            each->id = inp_thread_id();
        else if (each->id)
            release(each);
    }
}
