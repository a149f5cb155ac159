#include "fake_thread.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "capture/interpreter.h"

enum { WORD = sizeof(uintptr_t), OBJECT = 512, MARKER_OWNER = 3, FIRST_LINE = 100 };

/* Each is followed by one that cannot be read, so that reading too far is a crash. */
enum { GENERATORS, C_STACK, STATE, OBJECTS, CHUNKS };
enum { AREAS = CHUNKS + DEEPEST };

inp_interpreter inp_python;

static const inp_layout *const layout = &inp_python.layout;
static uintptr_t arena, area_size, codes[UNMAPPED_CODE + 1], modules[MODULES];
static uint64_t generation = 1;
static inp_copies copies;

static uintptr_t start_of(int area) {
    return arena + 2 * area_size * area;
}

static uintptr_t end_of(int area) {
    return start_of(area) + area_size;
}

static void put(uintptr_t base, size_t offset, uint64_t value, size_t size) {
    memcpy((char *)base + offset, &value, size);
}

static void put_word(uintptr_t base, size_t offset, uintptr_t value) {
    put(base, offset, value, WORD);
}

static uintptr_t new_object(uintptr_t type) {
    static size_t count;
    uintptr_t object = start_of(OBJECTS) + OBJECT * count++;
    put_word(object, 0, 1);
    put_word(object, layout->object_type, type);
    return object;
}

static uintptr_t new_letter(int number) {
    enum { COMPACT_ASCII = 25 };
    uintptr_t text = new_object(inp_python.text_type);
    put_word(text, layout->text_length, 1);
    put(text, layout->text_state, COMPACT_ASCII << layout->text_kind_bit, 4);
    put(text, layout->text_ascii_data, 'a' + number, 1);
    return text;
}

static uintptr_t new_module(int number) {
    uintptr_t globals = new_object(0), keys = new_object(0);
    put_word(globals, layout->dict_keys, keys);
    put(keys, layout->keys_index_size, 3, 1);
    put(keys, layout->keys_kind, 1, 1);
    put_word(keys, layout->keys_count, 2);
    put_word(keys, layout->keys_index + 8, inp_python.global_keys[INP_GLOBAL_NAME]);
    put_word(keys, layout->keys_index + 8 + WORD, new_letter(number));
    put_word(keys, layout->keys_index + 8 + 2 * WORD, inp_python.global_keys[INP_GLOBAL_LOADER]);
    put_word(keys, layout->keys_index + 8 + 3 * WORD, globals);
    return globals;
}

static uintptr_t second_copy_of(uintptr_t code) {
    return code + OBJECT / 4 * 3;
}

/* Each of its units has a line of its own. */
static uintptr_t new_code(int number) {
    enum { ONE_LINE_ON = 0x80 | 11 << 3 };
    uintptr_t code = new_object(inp_python.code_type), lines = new_object(0);
    put_word(lines, layout->object_size, CODE_LENGTH);
    memset((char *)lines + layout->bytes_data, ONE_LINE_ON, CODE_LENGTH);
    put_word(code, layout->object_size, CODE_LENGTH);
    put_word(code, layout->code_lines, lines);
    put_word(code, layout->code_name, new_letter(number));
    put_word(code, layout->code_file, new_letter(number));
    put(code, layout->code_first_line, FIRST_LINE, 4);
    put(code, layout->code_first_traceable, FIRST_STARTED, 4);
    put(code, layout->code_local_count, number, 4);
    put(code, layout->code_stack_size, 2, 4);
    if (layout->code_copies) {
        uintptr_t table = new_object(0);
        put_word(table, 0, 2);
        put_word(table, layout->copies_entries, code + layout->code_instructions);
        for (size_t copy = 1; copy <= 2; copy++) /* the last lies past the table's end */
            put_word(table, layout->copies_entries + copy * WORD, second_copy_of(code));
        put_word(code, layout->code_copies, table);
    }
    return code;
}

void fake_interpreter_begin(void) {
    area_size = 64 << 10;
    void *memory = mmap(NULL, 2 * area_size * AREAS, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    arena = (uintptr_t)memory;
    for (int area = 0; area < AREAS; area++)
        if (mprotect((void *)start_of(area), area_size, PROT_READ | PROT_WRITE) != 0) abort();
    inp_python.code_type = new_object(0);
    inp_python.text_type = new_object(0);
    inp_python.global_keys[INP_GLOBAL_NAME] = new_object(0);
    inp_python.global_keys[INP_GLOBAL_LOADER] = new_object(0);
    for (int i = 0; i < MODULES; i++)
        modules[i] = new_module(i);
    for (int i = 0; i < UNMAPPED_CODE; i++)
        codes[i] = new_code(i);
    put_word(codes[NOT_CODE], layout->object_type, inp_python.text_type);
    put_word(codes[FREED_CODE], 0, UINT64_C(0x7f0000000000));
    codes[UNMAPPED_CODE] = end_of(OBJECTS);
}

typedef struct builder {
    uintptr_t state, base, link, cframe, exc_info, chunk, top;
    size_t on_c_stack, generators;
    int chunks;
} builder;

static uintptr_t blank(int area, size_t index) {
    return (uintptr_t)memset((char *)start_of(area) + OBJECT * index, 0, OBJECT);
}

static size_t size_of(const fake_frame *frame) {
    return layout->frame_locals + (size_t)(frame->function + 2) * WORD;
}

/* A chunk is full, and ends where its area does. */
static void push_chunk(builder *b, const fake_thread *thread, int first) {
    size_t head = layout->chunk_data + (b->chunk ? 0 : WORD), size = head;
    for (int i = first; i >= 0; i--) {
        const fake_frame *frame = &thread->frames[i];
        if (frame->is_generator) continue;
        if (frame->starts_chunk && i != first) break;
        size += size_of(frame) + frame->gap;
    }
    int area = thread->chunks_descend ? AREAS - 1 - b->chunks : CHUNKS + b->chunks;
    uintptr_t chunk = (uintptr_t)memset((char *)end_of(area) - size, 0, size);
    if (b->chunk)
        put_word(b->chunk, layout->chunk_top, (b->top - b->chunk - layout->chunk_data) / WORD);
    put_word(chunk, 0, b->chunk);
    put_word(chunk, layout->chunk_size, size);
    b->chunks++;
    b->chunk = chunk;
    b->top = chunk + head;
}

static void push_entry(builder *b, fake_frame *frame) {
    if (layout->thread_cframe) {
        put_word(b->cframe, layout->cframe_frame, b->link + (frame->record == OTHER_CALLER));
        if (frame->record == BLANK_OUTER) b->cframe = blank(C_STACK, b->on_c_stack++);
        frame->entry = blank(C_STACK, b->on_c_stack++);
        put_word(frame->entry, layout->cframe_previous, b->cframe);
        b->cframe =
            frame->record == NO_RECORD ? b->state + layout->thread_root_cframe : frame->entry;
    }
    frame->is_entry = frame->record != RECORD_ALONE;
    if (layout->frame_is_entry || !frame->is_entry) return;
    frame->entry = blank(C_STACK, b->on_c_stack++);
    put_word(frame->entry, layout->frame_previous,
             frame->has_looping_entry ? frame->entry : b->link);
    put(frame->entry, layout->frame_owner, MARKER_OWNER, 1);
    b->link = frame->entry;
}

static uintptr_t place_generator(builder *b, const fake_frame *frame) {
    uintptr_t exc_info = blank(GENERATORS, b->generators++);
    put_word(exc_info, layout->exc_info_previous, b->exc_info);
    if (frame->has_yielded)
        b->link = 0;
    else
        b->exc_info = exc_info;
    return exc_info + layout->exc_info_to_frame;
}

static uintptr_t place_call(builder *b, const fake_thread *thread, int index) {
    const fake_frame *frame = &thread->frames[index];
    if (!b->chunk || frame->starts_chunk) push_chunk(b, thread, index);
    uintptr_t address = b->top + frame->shift;
    b->top += size_of(frame) + frame->gap;
    return address;
}

static void fill(const fake_frame *frame, uintptr_t previous) {
    uintptr_t at = frame->address, code = codes[frame->function];
    uintptr_t bytecode = frame->copy ? second_copy_of(code) : code + layout->code_instructions;
    put_word(at, layout->frame_code, code | frame->tag_bits);
    put_word(at, layout->frame_globals, modules[frame->module]);
    put_word(at, layout->frame_previous, frame->is_its_own_caller ? at : previous);
    put_word(at, layout->frame_instruction, bytecode + (uintptr_t)frame->unit * 2);
    put(at, layout->frame_owner, frame->has_markers_owner ? MARKER_OWNER : frame->is_generator, 1);
    if (layout->frame_is_entry) put(at, layout->frame_is_entry, frame->is_entry, 1);
    if (layout->frame_copy_index) put(at, layout->frame_copy_index, frame->copy, 4);
}

static uintptr_t link_to(const builder *b, const fake_frame *frame) {
    const uintptr_t links[] = {[TRUE_LINK] = frame->address,
                               [TO_NOTHING] = b->base,
                               [TO_THE_CALLER] = b->link,
                               [TO_UNMAPPED_MEMORY] = end_of(GENERATORS),
                               [TO_THE_LAST_ADDRESS] = (uintptr_t)-WORD,
                               [TO_THE_CHUNKS_LAST_WORD] = b->top - WORD};
    return links[frame->link];
}

uintptr_t fake_thread_build(fake_thread *thread) {
    builder b = {.state = blank(STATE, 0), .exc_info = blank(STATE, 1)};
    b.cframe = b.state + layout->thread_root_cframe;
    if (layout->thread_base_frame) {
        b.link = b.base = blank(STATE, 2);
        put_word(b.state, layout->thread_base_frame, b.base);
    }
    inp_python.collector = 0;
    inp_python.greenlet_end = thread->uses_greenlet;
    for (int i = thread->depth - 1; i >= 0; i--) {
        fake_frame *frame = &thread->frames[i];
        if (frame->is_entry) push_entry(&b, frame);
        frame->address =
            frame->is_generator ? place_generator(&b, frame) : place_call(&b, thread, i);
        fill(frame, b.link);
        b.link = link_to(&b, frame);
        if (!frame->is_collecting) continue;
        inp_python.collector = b.state;
        inp_python.collector_frame = frame->address;
    }
    if (layout->thread_cframe) {
        put_word(b.cframe, layout->cframe_frame, b.link);
        put_word(b.state, layout->thread_cframe, b.cframe);
    } else {
        put_word(b.state, layout->thread_frame, b.link);
    }
    put_word(b.state, layout->thread_exc_info, b.exc_info);
    put_word(b.state, layout->thread_chunk, thread->lacks_data_stack ? 0 : b.chunk);
    put_word(b.state, layout->thread_top, b.top);
    return b.state;
}

static inprof_name name_of(int module, int function) {
    return generation << 12 | module << 8 | function << 4;
}

inprof_name fake_name(const fake_frame *frame) {
    return name_of(frame->module, frame->function);
}

uint32_t fake_line(const fake_frame *frame) {
    bool has_line = frame->unit >= 0 && frame->unit < CODE_LENGTH && frame->copy < 2;
    return has_line ? FIRST_LINE + frame->unit + 1 : 0;
}

void fake_names_set(fake_names state) {
    for (int function = 0; function < FUNCTIONS; function++) {
        uintptr_t code = codes[function];
        inprof_cache_forget(&inp_code_cache, code);
        inprof_cache_forget(&inp_blocked_code_cache, code);
        inp_code_facts facts;
        if (!inp_code_measure(code, &facts)) abort();
        for (int module = 0; module < MODULES && state != NONE_KNOWN; module++) {
            facts.name = name_of(module, function);
            inp_code_cache_add(NULL, code, modules[module], &facts);
            inp_code_cache_add(&copies, code, modules[module], &facts);
        }
    }
    generation += state == ALL_STALE;
}

void fake_note(inprof_capture *capture, uint64_t what, uint64_t where) {
    if (capture->count < MOST_EVENTS) capture->events[capture->count] = (event){what, where};
    capture->count++;
}

/* Copies are plain reads here, so that nothing but the walker's own checks can refuse a chain. */
uint64_t inp_copies_read(inp_copies *from, uintptr_t address, size_t size) {
    (void)from;
    if (size == WORD) return inp_word_at(address, 0);
    return size == 1 ? inp_byte_at(address, 0) : (uint32_t)inp_int_at(address, 0);
}

bool inp_copies_hold(inp_copies *from) {
    return from != NULL;
}

bool inprof_guarded_read(void *to, uintptr_t from, size_t size) {
    uintptr_t offset = from - arena;
    if (offset >= 2 * area_size * AREAS || offset % (2 * area_size) + size > area_size)
        return false;
    memcpy(to, (const void *)from, size);
    return true;
}

inprof_name inprof_capture_define(inprof_capture *capture, inprof_text name, inprof_text file,
                                  uint32_t first_line) {
    (void)capture, (void)file, (void)first_line;
    if (name.size == 1) return name_of(MODULES, name.data[0] - 'a');
    return name_of(name.data[0] - 'a', name.data[2] - 'a');
}

inprof_name inprof_capture_oldest_name(const inprof_capture *capture) {
    (void)capture;
    return name_of(0, 0);
}

char *inprof_capture_scratch(inprof_capture *capture) {
    static _Alignas(WORD) char scratch[INPROF_MAX_NAME_SIZE + INPROF_MAX_FILE_SIZE];
    (void)capture;
    return scratch;
}

inprof_range inprof_capture_stack(const inprof_capture *capture) {
    (void)capture;
    return (inprof_range){start_of(C_STACK), end_of(C_STACK)};
}

bool inprof_capture_is_native(const inprof_capture *capture) {
    return capture != NULL;
}

void inprof_capture_frame(inprof_capture *capture, inprof_name name, uint32_t line) {
    fake_note(capture, name, line);
}

void inprof_capture_entry(inprof_capture *capture, uintptr_t stack_address) {
    fake_note(capture, ENTRY_EVENT, stack_address);
}

void inprof_capture_marker(inprof_capture *capture, inprof_marker *marker) {
    (void)marker;
    fake_note(capture, COLLECTION_EVENT, 0);
}

void inprof_capture_forget_frames(inprof_capture *capture) {
    *capture = (inprof_capture){0};
}
