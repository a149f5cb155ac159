#include "cli/sampling/preloading.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/log.h"
#include "files/linux/programs.h"
#include "tree/child_env.h"
#include "tree/preload_protocol.h"

inp_path inp_preloaded_library(void) {
    inp_path found = {""};
    inp_buffer path = {0};
    if (inp_program_companion(INP_PRELOADED_LIBRARY, &path))
        snprintf(found.text, sizeof found.text, "%s", path.data);
    inp_buffer_free(&path);
    return found;
}

/* The library decides what the command is given, as it does for every program after that. */
static bool preload(const char *command, const char *purpose, bool is_needed, inprof_error *error) {
    void *handle = inp_child_env_open_library();
    inp_prepare_command *prepare =
        handle ? (inp_prepare_command *)dlsym(handle, INP_PREPARE_COMMAND_NAME) : NULL;
    if (!prepare)
        return !is_needed ||
               inp_fail(error, INPROF_UNSUPPORTED,
                        INP_PRELOADED_LIBRARY " is missing or damaged, or its path "
                                              "has one of :;$ in it: install inprof again");
    inp_path shims;
    snprintf(shims.text, sizeof shims.text, "%s/ruby", inp_child_env_shims());
    return (setenv(INP_PRELOAD_VARIABLE, purpose, 1) == 0 &&
            setenv(INP_RUBY_SHIMS_VARIABLE, shims.text, 1) == 0 && prepare(command)) ||
           inp_fail_memory(error);
}

/* Returns what the program is, if that keeps every library out of it, and otherwise NULL. */
static const char *obstacle_in(const inp_program *program) {
    return program->is_static       ? "a static binary"
           : program->is_privileged ? "setuid or setgid"
                                    : NULL;
}

bool inp_preload_for(const char *command, const char *choice, inp_program *program,
                     inprof_error *error) {
    inp_buffer path = {0};
    bool is_found = !strchr(command, '/') && inp_program_on_path(command, &path);
    inp_path found;
    snprintf(found.text, sizeof found.text, "%s", is_found ? path.data : command);
    inp_program_inspect(found.text, program);
    inp_buffer_free(&path);
    unsetenv(INP_PRELOAD_VARIABLE); /* An outer `inprof run` may have set it. */
    if (choice && strcmp(choice, "true") != 0) return true;
    if (!choice && program->is_interpreter)
        return preload(command, INP_PRELOAD_COUNT, false, error);

    bool is_needed = choice || program->is_frozen;
    const char *obstacle = obstacle_in(program);
    if (obstacle && is_needed)
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "%.400s is %s, so nothing can be loaded into it: %s", command, obstacle,
                        program->is_static
                            ? "use a build that is linked dynamically"
                            : "run inprof as its owner, or on a copy without that bit");
    if (program->is_frozen && (program->major < 3 || program->minor < 11))
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "%.400s was frozen with Python %d.%d, and inprof supports 3.11 and later: "
                        "ask for a build with one of those",
                        command, program->major, program->minor);
    if (obstacle)
        inp_log(
            "%.400s is %s, so nothing can be loaded into it. Only the Pythons and Rubies that it "
            "starts are sampled, if they have inprof",
            command, obstacle);
    if (!preload(command, INP_PRELOAD_SAMPLE, is_needed, error)) return false;
    const char *preloaded = getenv("LD_PRELOAD");
    return !program->is_frozen || (preloaded && strstr(preloaded, INP_PRELOADED_LIBRARY)) ||
           access(found.text, X_OK) != 0 ||
           inp_fail(error, INPROF_UNSUPPORTED,
                    "%.400s is built for another C library or processor than inprof, so nothing "
                    "can be loaded into it: use an inprof that is built for the same",
                    command);
}
