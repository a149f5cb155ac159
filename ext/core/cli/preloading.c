#include "cli/preloading.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "os/process.h"
#include "os/programs.h"

#define LIBRARY "libinprof-preload.so"

inp_path inp_preloaded_library(void) {
    inp_path found = {""};
    inp_buffer path = {0};
    if (inp_program_companion(LIBRARY, &path))
        snprintf(found.text, sizeof found.text, "%s", path.data);
    inp_buffer_free(&path);
    return found;
}

/* Last, since some of a program's own must come first. */
static bool add_entry(const char *name, const char *entry, inprof_error *error) {
    const char *now = getenv(name);
    inp_buffer value = {0};
    bool is_set =
        inp_buffer_printf(&value, "%s%s%s", now ? now : "", now && *now ? ":" : "", entry) &&
        setenv(name, value.data, 1) == 0;
    inp_buffer_free(&value);
    return is_set || inp_fail_memory(error);
}

static bool preload(bool is_needed, inprof_error *error) {
    inp_path library = inp_preloaded_library();
    const char *now = getenv("LD_PRELOAD");
    if (now && strstr(now, LIBRARY)) return true;
    if (!*library.text || strpbrk(library.text, ":;$"))
        return !is_needed || inp_fail(error, INPROF_UNSUPPORTED,
                                      LIBRARY " is missing, or its path has one of :;$ in it: "
                                              "install inprof again");
    inp_debug("preloading %s", library.text);
    if (!strchr(library.text, ' ')) return add_entry("LD_PRELOAD", library.text, error);
    *strrchr(library.text, '/') = '\0'; /* LD_PRELOAD has no quotes */
    return add_entry("LD_LIBRARY_PATH", library.text, error) &&
           add_entry("LD_PRELOAD", LIBRARY, error);
}

bool inp_preload_for(const char *command, const char *choice, inp_program *program,
                     inprof_error *error) {
    static const char way_out[] = "If it only starts a Python or Ruby that has inprof, add "
                                  "--no-preload";
    inp_buffer path = {0};
    bool is_found = !strchr(command, '/') && inp_program_on_path(command, &path);
    inp_program_inspect(is_found ? path.data : command, program);
    inp_buffer_free(&path);
    if (choice ? strcmp(choice, "true") != 0 : program->is_interpreter) return true;
    if (program->is_static)
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "%.400s is a static binary, into which nothing can be loaded: use a build "
                        "that is linked dynamically. %s",
                        command, way_out);
    if (program->is_privileged)
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "%.400s is setuid or setgid, so nothing can be loaded into it: run inprof "
                        "as its owner, or on a copy without that bit. %s",
                        command, way_out);
    if (program->is_frozen && (program->major < 3 || program->minor < 11))
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "%.400s was frozen with Python %d.%d, and inprof supports 3.11 and later: "
                        "ask for a build with one of those",
                        command, program->major, program->minor);
    return preload(choice || program->is_frozen, error);
}
