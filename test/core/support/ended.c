#include "ended.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "os/pid_space.h"
#include "retention/retention.h"

inp_path ended_path(uint64_t id, ended_traits traits, const char *suffix) {
    inp_path path;
    snprintf(path.text, sizeof path.text, "%s/%d-%s%s", traits.directory ? traits.directory : ".",
             (int)id, inp_id_text_of(id).text, suffix);
    return path;
}

static inp_process_info describe(const inp_id_text ids[2], ended_traits traits) {
    static inp_pid_space space;
    if (!space.key) space = inp_pid_space_of_self();
    inp_process_info process = rec_process(ids[0].text, getpid());
    process.parent_id = inp_text_of(ids[1].text);
    process.tree = traits.is_of_old_release ? 0 : traits.tree ? traits.tree : ENDED_TREE;
    process.pid_space = space.key ^ traits.is_in_other_namespace;
    process.birth = space.own_birth + !traits.lives;
    return process;
}

void ended_write_segment(uint64_t id, ended_traits traits, uint32_t number, int samples) {
    const inp_id_text ids[] = {inp_id_text_of(id), inp_id_text_of(traits.parent)};
    char suffix[32];
    snprintf(suffix, sizeof suffix, ".%u.inprof", number);
    inp_path path = ended_path(id, traits, suffix);
    inp_buffer bytes = {0};
    rec_plain(describe(ids, traits), "main;work", samples, &bytes);
    rec_move_to_file(path.text, &bytes);
    const struct timespec time = {(time_t)(1000000 + 10 * id + number), 0};
    assert_int_equal(utimensat(AT_FDCWD, path.text, (struct timespec[]){time, time}, 0), 0);
}

void ended_write_live(uint64_t id, ended_traits traits) {
    const inp_id_text ids[] = {inp_id_text_of(id), inp_id_text_of(traits.parent)};
    uint64_t size = ended_size_of(ended_path(id, traits, ".0.inprof").text);
    rec_write_live(ended_path(id, traits, ".live").text, describe(ids, traits), 0, size);
}

void ended_write_many(uint64_t count) {
    for (uint64_t id = 1; id <= count; id++)
        for (uint32_t number = 0; number < 2; number++)
            ended_write_segment(id, (ended_traits){0}, number, 3);
}

void ended_run_retention(uint64_t max_size) {
    inp_retention_run(&(inp_tree){ENDED_TREE, .options.max_size = max_size,
                                  .output = {INP_OUTPUT_DIRECTORY, .directory = "./"}});
}

uint64_t ended_size_of(const char *pattern) {
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    uint64_t size = 0;
    struct stat file;
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (stat(found.gl_pathv[i], &file) == 0) size += (uint64_t)file.st_size;
    globfree(&found);
    return size;
}
