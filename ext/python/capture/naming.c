#include "capture/naming.h"

#include "capture/lines.h"
#include "capture/memo.h"
#include "capture/templates.h"

enum { LONGEST_MODULE = INPROF_MAX_NAME_SIZE / 2 - 1, ATTEMPTS = 3 };

static inp_draft *blank_draft(inp_scratch *scratch) {
    scratch->draft = (inp_draft){.name = {scratch->name, 0, sizeof scratch->name},
                                 .file = {scratch->file, 0, sizeof scratch->file}};
    scratch->globals = (inp_globals){0};
    return &scratch->draft;
}

static void put_module(inp_phrase *name, uintptr_t module) {
    name->size = module ? inp_text_copy_guarded(module, name->data, LONGEST_MODULE) : 0;
    if (name->size > 0) inp_phrase_add(name, ".");
}

/* Begins the name with the module's. False if that cannot be told just now. */
static bool read_module(uintptr_t dict, inp_globals *globals, inp_draft *draft) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (!inp_globals_read(dict, globals, draft->file.data)) continue;
        uintptr_t *module = &globals->values[INP_GLOBAL_NAME];
        if (!*module) *module = inp_globals_name_by_text(globals, draft->file.data);
        put_module(&draft->name, *module);
        if (inp_globals_hold(dict, globals)) return true;
    }
    return false;
}

static uintptr_t variant_of(const inp_phrase *module) {
    return inp_memo_key_of_text(0, module->data, module->size) | INP_MODULE_BITS;
}

uintptr_t inp_naming_variant(inprof_capture *capture, uintptr_t globals) {
    inp_scratch *scratch = inp_scratch_of(capture);
    inp_draft *draft = blank_draft(scratch);
    return read_module(globals, &scratch->globals, draft) ? variant_of(&draft->name) : 0;
}

/* Globals that have shown one module for this many samples are long-lived, as those of runpy are.
 * They are read again only once in the second number. */
enum { SAMPLES_TO_SETTLE = 64, SAMPLES_PER_READING = 16, SETTLED_SLOT_BITS = 10 };

/* Handlers share these without a lock. `check` is the globals xor the variant, so a mix of two
 * writes fails it. */
static struct settled_module {
    _Atomic uintptr_t variant, check;
    _Atomic uint32_t samples;
} settled_modules[1 << SETTLED_SLOT_BITS];

uintptr_t inp_naming_settled_variant(inprof_capture *capture, uintptr_t globals) {
    struct settled_module *slot =
        &settled_modules[globals * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SETTLED_SLOT_BITS)];
    uintptr_t known = slot->variant;
    uint32_t samples = slot->check == (globals ^ known) ? ++slot->samples : 0;
    if (samples > SAMPLES_TO_SETTLE && samples % SAMPLES_PER_READING != 0) return known;
    uintptr_t variant = inp_naming_variant(capture, globals);
    if (samples == 0 || variant != known) {
        slot->samples = 0;
        slot->variant = variant;
        slot->check = globals ^ variant;
    }
    return variant;
}

/* A module that was imported, or is the program, has code of its own. Other code may be run again
 * under new globals that have taken the address of the old. */
static bool may_change_module(const inp_globals *globals, const inp_phrase *module) {
    uintptr_t loader = globals->values[INP_GLOBAL_LOADER];
    return (!loader || loader == inp_python.none) && module->size > 0 &&
           !inp_phrase_is(*module, "__main__.") && !inp_phrase_is(*module, "__mp_main__.");
}

static uintptr_t function_of(uintptr_t frame) {
    return inp_word_guarded(frame, inp_python.layout.frame_function) & ~(uintptr_t)INP_TAG_BITS;
}

/* Copies the qualified name that the function's maker has set, and gives its size or 0. */
static size_t copy_given_name(uintptr_t function, char *out) {
    const inp_layout *layout = &inp_python.layout;
    if (inp_word_guarded(function, layout->object_type) != inp_python.function_type) return 0;
    size_t size = inp_text_copy_guarded(inp_word_guarded(function, layout->function_name), out,
                                        LONGEST_MODULE);
    return inp_phrase_starts_with(((inp_phrase){out, size, size}), "__create_fn__.") ? 0 : size;
}

static bool have_same_last_part(inp_phrase a, inp_phrase b) {
    a = inp_phrase_last_part(a);
    b = inp_phrase_last_part(b);
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

/* Libraries compile a method from a string for each class, and name only the function. A closure
 * shares its code with others, so its function's name cannot stand for that. A dataclass's
 * __repr__ is the exception: the name has gone to the wrapper that calls it. */
INP_OFF_THE_CALLERS_STACK static bool name_generated(inp_draft *draft, size_t module_size,
                                                     uintptr_t frame) {
    inp_phrase own = inp_phrase_from(draft->name, module_size), file = draft->file;
    bool is_of_dataclass = inp_phrase_skip(&own, "__create_fn__.<locals>.");
    if (!inp_phrase_starts_with(file, "<") || inp_phrase_starts_with(file, "<frozen ") ||
        inp_phrase_last_part(own).size != own.size || file.size > file.capacity / 2)
        return false;
    uintptr_t function = function_of(frame);
    inp_phrase given = {file.data + file.size, 0, LONGEST_MODULE};
    given.size = copy_given_name(function, given.data);
    for (int depth = 0; is_of_dataclass && given.size == 0 && depth < 2; depth++) {
        frame = inp_word_guarded(frame, inp_python.layout.frame_previous);
        function = function_of(frame);
        given.size = copy_given_name(function, given.data);
    }
    if (given.size == 0 || !(have_same_last_part(own, given) || inp_phrase_is(own, "<lambda>")))
        return false;
    /* The maker may have set the module alone, in globals that have none. */
    if (given.size == own.size && module_size > 0 && memcmp(given.data, own.data, own.size) == 0)
        return false;
    uintptr_t module = inp_word_guarded(function, inp_python.layout.function_module);
    draft->name.size = module_size;
    if (inp_word_guarded(module, inp_python.layout.object_type) == inp_python.text_type)
        put_module(&draft->name, module);
    inp_phrase_add_bytes(&draft->name, given.data, given.size);
    return true;
}

static void add_own_text(inp_phrase *phrase, inp_copies *from, uintptr_t code, size_t offset) {
    uintptr_t text = inp_word_in(from, code, offset);
    if (from)
        inp_phrase_add_str(phrase, text);
    else
        phrase->size +=
            inp_text_copy(text, phrase->data + phrase->size, phrase->capacity - phrase->size);
}

void inp_naming_define(inprof_capture *capture, inp_copies *from, uintptr_t frame,
                       uintptr_t globals, inp_code_facts *facts) {
    const inp_layout *layout = &inp_python.layout;
    uintptr_t code = inp_code_of(from, frame), variant = globals;
    inp_scratch *scratch = inp_scratch_of(capture);
    inp_draft *draft = blank_draft(scratch);
    if (globals && !read_module(globals, &scratch->globals, draft)) return;
    int32_t first_line = inp_int_in(from, code, layout->code_first_line);
    draft->first_line = first_line > 0 ? (uint32_t)first_line : 0;
    if (!inp_template_name(draft, code, &scratch->globals)) {
        size_t module_size = draft->name.size;
        if (may_change_module(&scratch->globals, &draft->name)) variant = variant_of(&draft->name);
        add_own_text(&draft->name, from, code, layout->code_name);
        add_own_text(&draft->file, from, code, layout->code_file);
        if (globals && name_generated(draft, module_size, frame))
            variant = inp_variant_of_function(from, frame);
    }
    facts->kind = draft->kind;
    facts->name =
        inprof_capture_define(capture, (inprof_text){draft->name.data, draft->name.size},
                              (inprof_text){draft->file.data, draft->file.size}, draft->first_line);
    if (!facts->name) return;
    inp_lines_prepare(from, code, facts);
    inp_code_cache_add(from, code, variant, facts);
}
