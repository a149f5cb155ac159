#include "symbols/symbols.h"

#include <stdlib.h>
#include <zlib.h>

#include "base/path_text.h"
#include "base/text.h"
#include "profile/users.h"
#include "symbols/demangle.h"

enum { MOST_WARNINGS = 10 };

typedef struct module {
    uint32_t in_profile; /* This is the profile's number for it, or 0 for a JIT's object. */
    inp_buffer image;
    bool has_warned;
} module;

static module *module_at(const inp_symbols *symbols, uint32_t number) {
    return INP_ITEMS(symbols->modules, module) + number - 1;
}

uint32_t inp_symbols_add_module(inp_symbols *symbols, const inp_module_info *info) {
    inprof_profile *profile = symbols->profile;
    module added = {0};
    if (info->path.size)
        added.in_profile = inp_profile_add_module(
            profile,
            (inp_profile_module){inp_profile_string(profile, info->path),
                                 inp_profile_string(profile, info->build_id), info->modified});
    const Bytef *image = (const Bytef *)info->image.data;
    const uint64_t key[] = {added.in_profile, info->image.size, crc32_z(0, image, info->image.size),
                            adler32_z(1, image, info->image.size)};
    bool is_new;
    uint32_t index = inp_table_intern(&symbols->module_keys, key, sizeof key, &is_new);
    if (is_new) inp_buffer_append(&added.image, image, info->image.size);
    if (is_new &&
        (added.image.failed || !inp_buffer_append(&symbols->modules, &added, sizeof added))) {
        inp_buffer_free(&added.image);
        index = INP_NO_INDEX;
    }
    profile->failed |= index == INP_NO_INDEX;
    return index + 1;
}

uint32_t inp_symbols_module_in_profile(const inp_symbols *symbols, uint32_t number) {
    return module_at(symbols, number)->in_profile;
}

/* Looks up an address. The answer is valid until the next call. Returns false if memory ran out. */
static bool ask(inp_symbols *symbols, uint32_t number, uint64_t address, inp_answer *answer) {
    inprof_profile *profile = symbols->profile;
    const char *obstacle = inp_resolver_obstacle();
    if (obstacle) {
        if (symbols->warnings++ == 0) inp_profile_warn(profile, "%s", obstacle);
        *answer = (inp_answer){0};
        return true;
    }
    const module *home = module_at(symbols, number);
    inp_module_info info = {.image = inp_buffer_text(&home->image), .key = number};
    inp_buffer path = {0};
    if (home->in_profile) {
        const inp_profile_module *file = inp_module_at(profile, home->in_profile);
        inp_path_unescape(&path, inp_string_at(profile, file->path));
        info.path = inp_buffer_text(&path);
        info.build_id = inp_string_at(profile, file->build_id);
        info.modified = file->modified;
    }
    if (!symbols->resolver) symbols->resolver = inp_resolver_new();
    bool is_answered =
        symbols->resolver && !path.failed &&
        inp_resolver_ask(symbols->resolver, inp_users_of(profile), &info, address, answer);
    inp_buffer_free(&path);
    return is_answered;
}

static void warn_once(inp_symbols *symbols, module *self, const char *problem) {
    if (!problem || self->has_warned) return;
    self->has_warned = true;
    inprof_profile *profile = symbols->profile;
    inprof_text name = self->in_profile
                           ? inp_string_at(profile, inp_module_at(profile, self->in_profile)->path)
                           : inp_text_of("a JIT's object");
    if (symbols->warnings++ < MOST_WARNINGS)
        inp_profile_warn(profile, "%.*s %s", name.size < 800 ? (int)name.size : 800, name.data,
                         problem);
}

static uint32_t file_of(inprof_profile *profile, const inp_source_frame *frame) {
    inp_buffer path = {0};
    bool is_relative =
        frame->directory && *frame->directory == '/' && *frame->file != '/' && *frame->file != '<';
    if (is_relative && inp_path_escape(&path, inp_text_of(frame->directory)))
        inp_buffer_append(&path, "/", 1);
    profile->failed |= !inp_path_escape(&path, inp_text_of(frame->file));
    uint32_t file = inp_profile_string(profile, inp_buffer_text(&path));
    inp_buffer_free(&path);
    return file;
}

static void put_jit_name(const inp_source_frame *frame, inp_buffer *name) {
    if (frame->name)
        inp_buffer_printf(name, "%s", frame->name);
    else if (!inp_demangle_numba(frame->symbol, name))
        inp_demangle(frame->symbol, name);
}

/* Numba's own routines and wrappers never have lines, so only a user's kernel is worth a warning
 * about missing lines. */
static bool is_users_kernel(const inp_source_frame *frame, inprof_text name) {
    return frame->symbol && strncmp(frame->symbol, "_ZN", 3) == 0 &&
           !inp_text_starts_with(name, "numba.") && !inp_text_ends_with(name, "(wrapper)");
}

static void add_frame(inp_symbols *symbols, const module *home, const inp_native_function *recorded,
                      const inp_source_frame *frame) {
    inprof_profile *profile = symbols->profile;
    inp_function function = {.module = home->in_profile};
    inp_buffer name = {0};
    if (!frame->symbol && !frame->name) {
        inp_buffer_append(&name, recorded->name.data, recorded->name.size);
        function.address = home->in_profile ? (uint32_t)recorded->start : 0;
    } else if (home->in_profile) {
        inp_demangle(frame->symbol ? frame->symbol : frame->name, &name);
    } else {
        put_jit_name(frame, &name);
    }
    profile->failed |= name.failed;
    function.name = inp_profile_string(profile, inp_buffer_text(&name));
    /* The scope that one of Numba's wrappers is given has neither a name nor a real file. */
    if (frame->file && (home->in_profile || frame->name || frame->line))
        function.file = file_of(profile, frame);
    else if (!home->in_profile && is_users_kernel(frame, inp_buffer_text(&name)))
        function.file = inp_profile_string(profile, inp_text_of(INP_FILE_OF_LINELESS_KERNEL));
    else
        function.file = inp_profile_string(profile, recorded->file);
    function.first_line = frame->file ? frame->first_line : 0;
    const inp_node node = {.function = inp_profile_function(profile, function),
                           .line = frame->line};
    profile->failed |= !inp_buffer_append(&symbols->frames, &node, sizeof node);
    inp_buffer_free(&name);
}

static void look_up(inp_symbols *symbols, const inp_native_function *function) {
    module *home = module_at(symbols, function->module);
    char *recorded = strndup(function->name.size ? function->name.data : "", function->name.size);
    inp_answer answer;
    symbols->profile->failed = symbols->profile->failed || !recorded ||
                               !ask(symbols, function->module, function->address, &answer);
    if (!symbols->profile->failed && !answer.is_stub) {
        inp_source_frame *frames = answer.frames;
        /* A static function of C++ has its namespace in its symbol alone. */
        const char *symbol = home->in_profile ? answer.symbol : recorded;
        if (symbol && (home->in_profile || !frames->name)) frames->symbol = symbol;
        for (size_t i = 0; i == 0 || i < answer.count; i++)
            add_frame(symbols, home, function, &frames[i]);
        warn_once(symbols, home, answer.problem);
    }
    free(recorded);
}

inp_frame_span inp_symbols_resolve(inp_symbols *symbols, const inp_native_function *function) {
    const uint64_t key[] = {function->module, function->address};
    bool added;
    uint32_t index = inp_table_intern(&symbols->addresses, key, sizeof key, &added);
    if (added) {
        look_up(symbols, function);
        inp_buffer_append(&symbols->ends,
                          &(uint32_t){(uint32_t)INP_COUNT(symbols->frames, inp_node)},
                          sizeof(uint32_t));
    }
    symbols->profile->failed |= index == INP_NO_INDEX || symbols->ends.failed;
    if (symbols->profile->failed) return (inp_frame_span){0};
    const uint32_t *ends = INP_ITEMS(symbols->ends, uint32_t), first = index ? ends[index - 1] : 0;
    return (inp_frame_span){first, ends[index] - first};
}

void inp_symbols_free(inp_symbols *symbols) {
    inp_resolver_free(symbols->resolver);
    symbols->resolver = NULL;
    for (size_t i = 0; i < INP_COUNT(symbols->modules, module); i++)
        inp_buffer_free(&INP_ITEMS(symbols->modules, module)[i].image);
    inp_table_free(&symbols->module_keys);
    inp_table_free(&symbols->addresses);
    inp_buffer_free(&symbols->modules);
    inp_buffer_free(&symbols->ends);
    inp_buffer_free(&symbols->frames);
}
