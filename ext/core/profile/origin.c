#include "profile/origin.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/text.h"
#include "source/syntax.h"

/* Libraries are installed in such a place. A project may
 * have a `gems` or a `lib/ruby` of its own, so those need the version that an installation has. */
typedef struct place {
    const char *directory; /* It is a part of the path. */
    const char *rest;      /* The next part has to match this pattern, unless it is NULL. */
} place;

static const place package_places[] = {
    {"/site-packages/", NULL},   {"/dist-packages/", NULL},     {"/__pypackages__/", NULL},
    {"/vendor/bundle/", NULL},   {"/usr/local/bundle/", NULL},  {"/gems/", "[0-9].*"},
    {"/bundler/gems/", NULL},    {"/gems/", "*-[0-9]*"},        {"/vendor_ruby/", NULL},
    {"/site_ruby/", NULL},       {"/share/inprof/boot/", NULL}, {"/pkg/mod/", NULL},
    {"/.cargo/registry/", NULL}, {"/.cargo/git/", NULL},        {"/cargo/registry/", NULL}};
static const place runtime_places[] = {{"/lib/python3", ".[0-9]*"},
                                       {"/lib64/python3", ".[0-9]*"},
                                       {"/lib/ruby/", "[0-9].*"},
                                       {"/usr/share/ruby", NULL},
                                       {"/usr/local/go/src/", NULL}};
static const char *const runtime_prefixes[] = {
    "<frozen ",    "<internal:", "/usr/lib/",     "/usr/lib64/",
    "/lib/",       "/lib64/",    "/usr/include/", "/usr/local/include/",
    "/nix/store/", "/rustc/",    "/rust/deps/",   "linux-vdso.so"};

/* Headers from these places are inlined into the program's own extensions. */
static const char *const toolchain_parts[] = {"/include/c++/", "/include/python3", "/include/ruby-",
                                              "/sysroot/usr/", "/lib/gcc/",        "/lib/clang/",
                                              "/lib/rustlib/"};

/* Containers keep gems, and libraries compile generated code, under these names. */
static const char *const package_prefixes[] = {
    "/gems/",        "<attrs generated", "<cattrs generated", "<decorator-gen-",
    "<makefun-gen-", "<sqlalchemy",      "<@beartype",        "<__array_function__"};

/* These are the interpreter's and the system's wherever they lie, as in a frozen program. */
static const char *const runtime_modules[] = {
    "python",     "python[0-9]*", "libpython[0-9]*", "ruby",
    "ruby[0-9]*", "libruby*.so*", "libc.so*",        "libm.so*",
    "ld-linux*",  "ld-musl*",     "libstdc++.so*",   "libc++.so*",
    "libgcc_s*",  "libgomp*.so*", "libgfortran*",    "libpthread.so*"};

/* Tells whether the first part of a path matches a pattern of fnmatch. */
static bool first_part_matches(inprof_text path, const char *pattern) {
    char part[NAME_MAX + 1];
    size_t size = 0;
    for (; size < path.size && size < NAME_MAX && path.data[size] != '/'; size++)
        part[size] = path.data[size];
    part[size] = '\0';
    return fnmatch(pattern, part, 0) == 0;
}

/* What follows the last of the places in `file`. Its data is NULL if there is none. */
static inprof_text after_place(inprof_text file, const place *places, size_t count) {
    inprof_text last = {0};
    for (const place *each = places; each < places + count; each++) {
        size_t size = strlen(each->directory);
        inprof_text rest = file;
        for (const char *at;
             rest.size && (at = memmem(rest.data, rest.size, each->directory, size));) {
            inprof_text after = inp_text_from(rest, (size_t)(at - rest.data) + size);
            if ((!each->rest || first_part_matches(after, each->rest)) &&
                (!last.data || after.size < last.size))
                last = after;
            rest = inp_text_from(rest, (size_t)(at - rest.data) + 1);
        }
    }
    return last;
}

static bool starts_with_any(inprof_text text, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (inp_text_starts_with(text, prefixes[i])) return true;
    return false;
}

static inp_origin origin_of_file(inprof_text file) {
    if (after_place(file, package_places, INP_LENGTH(package_places)).data ||
        starts_with_any(file, package_prefixes, INP_LENGTH(package_prefixes)))
        return INP_ORIGIN_PACKAGE;
    if (after_place(file, runtime_places, INP_LENGTH(runtime_places)).data ||
        starts_with_any(file, runtime_prefixes, INP_LENGTH(runtime_prefixes)))
        return INP_ORIGIN_RUNTIME;
    return INP_ORIGIN_OWN;
}

/* Tells whether the file lies in that directory of an installation, as `.venv/bin/gunicorn` and
 * `env/lib/libz.so` do. An installation is known by the libraries that ran from its `lib`. */
static bool is_installed_in(const inprof_profile *profile, inprof_text file,
                            const char *directory) {
    inprof_text home = {file.data, file.size - inp_base_name(file).size};
    if (!inp_text_ends_with(home, directory)) return false;
    home.size -= strlen(directory) - 1;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const inp_function *function = inp_function_at(profile, i);
        inprof_text other = function->module ? inp_module_path_of(profile, function)
                                             : inp_string_at(profile, function->file);
        if (other.size <= home.size || memcmp(other.data, home.data, home.size) != 0) continue;
        inprof_text rest = inp_text_from(other, home.size - 1);
        if ((inp_text_starts_with(rest, "/lib/python3") ||
             inp_text_starts_with(rest, "/lib64/python3") ||
             inp_text_starts_with(rest, "/lib/ruby/") ||
             inp_text_starts_with(rest, "/lib/libpython3") ||
             inp_text_starts_with(rest, "/lib/libruby")) &&
            (function->module || origin_of_file(other) != INP_ORIGIN_OWN))
            return true;
    }
    return false;
}

/* Debug information has the paths of wherever a library was built, so only its module tells whose
 * it is. Within the program's own module, the file tells what was inlined from elsewhere. */
static inp_origin origin_of_native(const inprof_profile *profile, inprof_text module,
                                   inprof_text file) {
    inp_origin origin = origin_of_file(module);
    if (origin != INP_ORIGIN_OWN) return origin;
    for (size_t i = 0; i < INP_LENGTH(runtime_modules); i++)
        if (first_part_matches(inp_base_name(module), runtime_modules[i]))
            return INP_ORIGIN_RUNTIME;
    /* An interpreter finds the libraries of its installation by a path that goes through its `bin`.
     */
    if (inp_has_part(module, "/bin/../lib/") || is_installed_in(profile, module, "/lib/") ||
        is_installed_in(profile, module, "/bin/"))
        return INP_ORIGIN_PACKAGE;
    for (size_t i = 0; i < INP_LENGTH(toolchain_parts); i++)
        if (inp_has_part(file, toolchain_parts[i])) return INP_ORIGIN_RUNTIME;
    return origin_of_file(file);
}

inp_origin inp_origin_of(const inprof_profile *profile, uint32_t function) {
    const inp_function *code = inp_function_at(profile, function);
    inprof_text name = inp_string_at(profile, code->name),
                file = inp_string_at(profile, code->file);
    if (file.size == 0)
        return inp_text_starts_with(name, "(") && inp_text_ends_with(name, ")")
                   ? INP_ORIGIN_MARKER
                   : INP_ORIGIN_BUILTIN;
    if (code->module) return origin_of_native(profile, inp_module_path_of(profile, code), file);
    /* Only under `python -c` is that not some library's making. */
    if (inp_text_is(file, "<string>") && !inp_text_starts_with(name, "__main__."))
        return INP_ORIGIN_RUNTIME;
    inp_origin origin = origin_of_file(file);
    bool is_command = origin == INP_ORIGIN_OWN && is_installed_in(profile, file, "/bin/");
    return is_command ? INP_ORIGIN_PACKAGE : origin;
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
