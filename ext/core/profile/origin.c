#include "profile/origin.h"

#include "base/text.h"

static const char *const package_places[] = {"/site-packages/", "/dist-packages/",
                                             "/gems/",          "/vendor_ruby/",
                                             "/pkg/mod/",       "/.cargo/registry/"};
static const char *const runtime_places[] = {"/lib/python3", "/lib64/python3", "/lib/ruby/",
                                             "/usr/share/ruby", "/usr/local/go/src/"};
static const char *const runtime_prefixes[] = {"<frozen ",      "<internal:", "/usr/lib/",
                                               "/usr/lib64/",   "/lib/",      "/lib64/",
                                               "/usr/include/", "/rustc/",    "linux-vdso.so"};

/* What follows the last of the places in `file`. Its data is NULL if there is none. */
static inprof_text after_place(inprof_text file, const char *const *places, size_t count) {
    inprof_text rest = {0};
    for (size_t i = 0; i < count; i++) {
        size_t size = strlen(places[i]);
        for (const char *at; (at = memmem(file.data, file.size, places[i], size));)
            rest = file = inp_text_from(file, (size_t)(at - file.data) + size);
    }
    return rest;
}

static bool starts_with_any(inprof_text text, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (inp_text_starts_with(text, prefixes[i])) return true;
    return false;
}

/* Such as `.venv/bin/gunicorn`, beside the packages in `.venv/lib`. */
static bool is_installed_command(const inprof_profile *profile, inprof_text file) {
    const char *slash = memrchr(file.data, '/', file.size);
    inprof_text home = {file.data, slash ? (size_t)(slash - file.data) : 0};
    if (!inp_text_ends_with(home, "/bin")) return false;
    home.size -= strlen("bin");
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        inprof_text other = inp_string_at(profile, inp_function_at(profile, i)->file);
        if (other.size > home.size && memcmp(other.data, home.data, home.size) == 0 &&
            inp_text_starts_with(inp_text_from(other, home.size), "lib") &&
            after_place(other, package_places, INP_LENGTH(package_places)).data)
            return true;
    }
    return false;
}

static inp_origin origin_of_file(inprof_text file) {
    if (after_place(file, package_places, INP_LENGTH(package_places)).data)
        return INP_ORIGIN_PACKAGE;
    if (after_place(file, runtime_places, INP_LENGTH(runtime_places)).data ||
        starts_with_any(file, runtime_prefixes, INP_LENGTH(runtime_prefixes)))
        return INP_ORIGIN_RUNTIME;
    return INP_ORIGIN_OWN;
}

inp_origin inp_origin_of(const inprof_profile *profile, uint32_t function) {
    const inp_function *code = inp_function_at(profile, function);
    inprof_text name = inp_string_at(profile, code->name),
                file = inp_string_at(profile, code->file);
    if (file.size == 0)
        return inp_text_starts_with(name, "(") && inp_text_ends_with(name, ")")
                   ? INP_ORIGIN_MARKER
                   : INP_ORIGIN_BUILTIN;
    /* Only under `python -c` is that not some library's making. */
    if (inp_text_is(file, "<string>") && !inp_text_starts_with(name, "__main__."))
        return INP_ORIGIN_RUNTIME;
    if (is_installed_command(profile, file)) return INP_ORIGIN_PACKAGE;
    /* A library's source is wherever it was built, so its place of installation tells more. */
    inp_origin installed = origin_of_file(inp_module_path_of(profile, code));
    return installed == INP_ORIGIN_OWN ? origin_of_file(file) : installed;
}

inprof_text inp_origin_short_file(inprof_text file) {
    inprof_text rest = after_place(file, package_places, INP_LENGTH(package_places));
    if (rest.size) return rest;
    rest = after_place(file, runtime_places, INP_LENGTH(runtime_places));
    const char *slash = rest.size ? memchr(rest.data, '/', rest.size) : NULL;
    return slash ? inp_text_from(rest, (size_t)(slash - rest.data) + 1) : file;
}

bool inp_origin_is_launcher(inprof_text name) {
    static const char *const launchers[] = {"runpy.", "importlib.", "threading.Thread.",
                                            "multiprocessing.", "concurrent.futures."};
    return starts_with_any(name, launchers, INP_LENGTH(launchers));
}

bool inp_origin_begins_program(inprof_text name) {
    return inp_text_is(name, "multiprocessing.spawn.spawn_main") ||
           inp_text_is(name, "multiprocessing.forkserver.main");
}
