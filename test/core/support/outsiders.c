#include "outsiders.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/random.h"
#include "os/pid_space.h"
#include "os/process.h"
#include "os/thread.h"
#include "output/attach_lock.h"
#include "tree/child_config.h"

static inp_tree new_tree(inp_process_origin origin) {
    return (inp_tree){.id = inp_random(),
                      .pid_namespace = inp_pid_namespace(),
                      .options = inp_default_options,
                      .origin = origin};
}

bool fake_attach_begin(fake_attach *self) {
    inp_tree tree = new_tree(INP_ATTACHED);
    char here[256], top[512];
    if (!getcwd(here, sizeof here)) return false;
    snprintf(top, sizeof top, "%s/" INP_ATTACH_PREFIX "XXXXXX", here);
    if (!mkdtemp(top)) return false;
    tree.output.kind = INP_OUTPUT_DIRECTORY;
    snprintf(tree.output.directory, sizeof tree.output.directory, "%s/user", top);
    self->lock = inp_attach_lock_take(top);
    inp_child_config_write(&tree, (inp_parent){.id = tree.id}, &self->child_config);
    return self->lock >= 0 && mkdir(tree.output.directory, 0700) == 0;
}

void fake_attach_end(fake_attach *self) {
    if (!self->child_config.size) return;
    inp_attach_lock_end(self->lock);
    close(self->lock);
    inp_buffer_free(&self->child_config);
}

static bool name_new_tree(const char *output, bool as_owner) {
    inp_tree tree = new_tree(INP_STARTED);
    if (!inp_output_prepare(output, &tree.output, NULL) || !inp_tree_create(&tree, NULL))
        return false;
    inp_buffer text = {0};
    inp_child_config_write(&tree, (inp_parent){tree.id, as_owner ? getpid() : 0, as_owner}, &text);
    bool is_set = !text.failed && setenv(INP_CHILD_CONFIG_VARIABLE, text.data, 1) == 0;
    inp_buffer_free(&text);
    if (as_owner) inp_membership_leave(&tree.membership); /* An exec ends the membership. */
    return is_set;
}

bool offer_tree(const char *output) {
    return name_new_tree(output, false);
}

bool inherit_own_tree(const char *output) {
    return name_new_tree(output, true) && inprof_join(NULL) && inprof_running() &&
           unsetenv(INP_CHILD_CONFIG_VARIABLE) == 0;
}

static size_t count_lines(const char *path, const char *word) {
    FILE *file = fopen(path, "re");
    size_t count = 0;
    for (char line[1024]; file && fgets(line, sizeof line, file);)
        count += strstr(line, word) != NULL;
    if (file) fclose(file);
    return count;
}

size_t count_sampling_resources(void) {
    struct itimerval shared;
    getitimer(ITIMER_PROF, &shared);
    return (timerisset(&shared.it_value) ? 1 : 0) + count_lines("/proc/self/timers", "ID:") +
           count_lines("/proc/self/maps", "perf_event") + count_lines("/proc/self/maps", ".live");
}

size_t count_own_threads(void) {
    inp_buffer ids = {0};
    inp_thread_list(&ids);
    size_t count = 0;
    for (size_t i = 0; i < INP_COUNT(ids, pid_t); i++) {
        char name[16];
        inp_thread_system_name(INP_ITEMS(ids, pid_t)[i], name, sizeof name);
        count += strncmp(name, "inprof", strlen("inprof")) == 0;
    }
    inp_buffer_free(&ids);
    return count;
}

size_t count_entries(const char *directory) {
    DIR *entries = opendir(directory);
    size_t count = 0;
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        count += entry->d_name[0] != '.';
    if (entries) closedir(entries);
    return count;
}
