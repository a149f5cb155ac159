#include "sampling.h"

#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "controller/controller.h"

static char home[PATH_MAX], directory[PATH_MAX];
static inp_buffer kept;
static inprof_cursor *cursor;

int sampling_set_up(void **state) {
    (void)state;
    alarm(120); /* a hang is a failure too */
    inprof_runtime_set(&fake_runtime);
    snprintf(directory, sizeof directory, "/tmp/inprof-test-XXXXXX");
    return !getcwd(home, sizeof home) || !mkdtemp(directory) || chdir(directory) != 0 ||
           setenv("TMPDIR", directory, 1) != 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *at) {
    (void)status, (void)kind, (void)at;
    return remove(path);
}

int sampling_tear_down(void **state) {
    (void)state;
    limit_file_size(RLIM_INFINITY);
    inprof_stop(NULL, NULL);
    inprof_cursor_free(cursor); /* of a loop that a failure cut short */
    cursor = NULL;
    for (size_t i = 0; i < INP_COUNT(kept, void *); i++)
        inprof_profile_free(INP_ITEMS(kept, void *)[i]);
    inp_buffer_free(&kept);
    return chdir(home) != 0 || nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0;
}

bool try_start(const char *options, inprof_error *error) {
    char words[512], *rest = words;
    inprof_option parsed[16];
    size_t count = 0;
    snprintf(words, sizeof words, "%s", options);
    for (char *word; (word = strtok_r(rest, " ", &rest));) {
        const char *name = strsep(&word, "=");
        parsed[count++] = (inprof_option){name, word};
    }
    return inprof_start(parsed, count, NULL, error);
}

void start_sampling(void **state, const char *options) {
    char all[256];
    snprintf(all, sizeof all, "%s %s", *state ? (const char *)*state : "", options);
    inprof_error error;
    if (try_start(all, &error)) return;
    if (strstr(error.message, "cannot open a perf event")) skip();
    fail_msg("%s", error.message);
}

static void copy_session(const inp_control_state *state, void *session) {
    *(inp_session **)session = state->session;
}

inp_session *current_session(void) {
    inp_session *session = NULL;
    inp_controller_inspect(copy_session, (void *)&session);
    return session;
}

bool park_drain(void) {
    while (inprof_park()) {
        bool is_gone = current_session()->drain.thread.state == 0;
        if (is_gone) return true;
        inprof_unpark();
    }
    return false;
}

inprof_profile *keep_profile(inprof_profile *profile) {
    assert_non_null(profile);
    inp_buffer_append(&kept, &(void *){profile}, sizeof(void *));
    const char *warning = inprof_profile_warning(profile, 0);
    if (warning) fail_msg("%s", warning);
    return profile;
}

inprof_profile *stop_sampling(void) {
    inprof_profile *profile;
    inprof_error error;
    if (!inprof_stop(&profile, &error)) fail_msg("%s", error.message);
    return keep_profile(profile);
}

inprof_profile *load_recording(const char *path) {
    inprof_error error;
    inprof_profile *profile = inprof_load(&path, 1, &error);
    if (!profile) fail_msg("%s", error.message);
    return keep_profile(profile);
}

static void match_stat(const inprof_stat *stat, void *context) {
    inprof_stat *wanted = context;
    if (strcmp(stat->name, wanted->name) == 0) wanted->count = stat->count;
}

uint64_t figure(const inprof_profile *profile, const char *name) {
    inprof_stat wanted = {.name = name, .count = UINT64_MAX};
    if (profile)
        inprof_profile_stats(profile, match_stat, &wanted);
    else
        inprof_stats(match_stat, &wanted);
    if (wanted.count == UINT64_MAX) abort();
    return wanted.count;
}

const inprof_sample *first_sample(const inprof_profile *profile) {
    cursor = inprof_cursor_new(profile, NULL);
    return next_sample();
}

const inprof_sample *next_sample(void) {
    const inprof_sample *sample = inprof_cursor_next(cursor);
    if (sample) return sample;
    inprof_cursor_free(cursor);
    cursor = NULL;
    return NULL;
}

bool has_leaf(const inprof_sample *sample, const char *name) {
    return inp_text_is(sample->frames[sample->frame_count - 1].name, name);
}

inprof_text tag_of(const inprof_sample *sample, const char *key) {
    for (size_t i = 0; i < sample->tag_count; i++)
        if (inp_text_is(sample->tags[i].key, key)) return sample->tags[i].value;
    return inp_text_of("");
}

sample_total total_in(const inprof_profile *profile, const char *leaf) {
    sample_total total = {0};
    FOR_EACH_SAMPLE(sample, profile) {
        if (leaf && !has_leaf(sample, leaf)) continue;
        total.count += sample->values[0].amount;
        total.cpu += sample->values[1].amount;
    }
    return total;
}

void run_threads(size_t count, void *(*run)(void *number)) {
    pthread_t threads[64];
    size_t numbers[64];
    for (size_t i = 0; i < count; i++) {
        numbers[i] = i;
        if (pthread_create(&threads[i], NULL, run, &numbers[i]) != 0) abort();
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

size_t count_files(const char *pattern) {
    glob_t found = {0};
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

void limit_file_size(uint64_t size) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = size < limit.rlim_max ? size : limit.rlim_max;
    setrlimit(RLIMIT_FSIZE, &limit);
}
