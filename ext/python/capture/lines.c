/* A location table can only be decoded forwards. So the decoder leaves a checkpoint at the start of
 * each block of instructions that it passes, and begins at the nearest one. */
#include "capture/lines.h"

#include "capture/memo.h"
#include "capture/templates.h"

enum { WORD = sizeof(uintptr_t), BLOCK_BITS = 7, MOST_BLOCKS = 1 << (INP_MEMO_SLOT_BITS - 1) };

_Atomic uint64_t inp_line_cache[1 << INP_LINE_SLOT_BITS];
inp_memo_slot inp_memo[1 << INP_MEMO_SLOT_BITS];

/* A place in a location table, between two of its entries. */
typedef struct cursor {
    inp_copies *from;
    uintptr_t data;
    size_t size;
    size_t at;
    uint32_t unit; /* the first that the next entry covers */
    int32_t line;  /* that from which the next entry counts */
    size_t word_at;
    uintptr_t word; /* of a blocked thread's table, whose reads are dearer */
} cursor;

static uint8_t next_byte(cursor *c) {
    size_t at = c->at++;
    if (!c->from) return inp_byte_at(c->data, at);
    if (at / WORD != c->word_at) {
        c->word_at = at / WORD;
        c->word = inp_word_in(c->from, c->data, c->word_at * WORD);
    }
    if (c->from->has_failed) c->at = c->size;
    return (uint8_t)(c->word >> at % WORD * 8);
}

/* Six bits a byte, least first, with the sign in the lowest bit of all. */
static uint32_t signed_varint(cursor *c) {
    uint64_t value = 0;
    for (unsigned shift = 0; c->at < c->size && shift < 36; shift += 6) {
        uint8_t byte = next_byte(c);
        value |= (uint64_t)(byte & 63) << shift;
        if (!(byte & 64)) break;
    }
    return (uint32_t)(value & 1 ? -(value >> 1) : value >> 1);
}

/* The checkpoints of one code object. */
typedef struct line_index {
    uint64_t key;
    unsigned block_bits;
} line_index;

/* Gives the earlier name that the code's checkpoints are kept under, or returns false. The cache
 * has it in the facts of an entry, whose own name says only when it is to be pushed out. */
static bool find_indexed_name(inp_copies *from, uintptr_t code, inprof_name *name) {
    inp_code_facts entry;
    if (!inp_code_cache_find(from, code, INP_VARIANT_INDEX, &entry)) return false;
    *name = (inprof_name)entry.length << 32 | (uint32_t)entry.first_started;
    return true;
}

/* The entry must not crowd out the names of running code, or each sample would define them again.
 * So only code with a second name gets one, and it goes just before that code's newest name. */
void inp_lines_prepare(inp_copies *from, uintptr_t code, const inp_code_facts *facts) {
    inprof_name first;
    if (facts->length >> BLOCK_BITS == 0 ||
        !(find_indexed_name(from, code, &first) || inp_code_cache_find_name(from, code, &first)))
        return;
    inp_code_facts entry = {.name = facts->name - 1,
                            .length = (uint32_t)(first >> 32),
                            .first_started = (int32_t)first};
    inp_code_cache_add(from, code, INP_VARIANT_INDEX, &entry);
}

/* No name is ever given twice, so any of the code's tells it from all that had its address. */
static line_index index_of(inp_copies *from, uintptr_t code, inprof_name name) {
    find_indexed_name(from, code, &name);
    line_index index = {inp_memo_key(INP_MEMO_CHECKPOINT, name), BLOCK_BITS};
    uint32_t length = (uint32_t)inp_word_in(from, code, inp_python.layout.object_size);
    while (length >> index.block_bits > MOST_BLOCKS)
        index.block_bits++;
    return index;
}

/* An entry covers up to eight units, so three bits say how far before its block it begins. */
static void keep_checkpoint(line_index index, uint32_t block, const cursor *c, size_t entry) {
    uint64_t lead = (block << index.block_bits) - c->unit;
    if (entry >> 29 == 0)
        inp_memo_keep(inp_memo_key(index.key, block),
                      (uint64_t)(uint32_t)c->line << 32 | entry << 3 | lead);
}

/* Gives the block at whose start it has put the cursor. */
static uint32_t seek_checkpoint(line_index index, uint32_t unit, cursor *c) {
    uint64_t found = 0;
    uint32_t block = unit >> index.block_bits;
    while (block > 0 && !inp_memo_find(inp_memo_key(index.key, block), &found))
        block--;
    if (block == 0) return 0;
    c->line = (int32_t)(found >> 32);
    c->at = (uint32_t)found >> 3;
    c->unit = (block << index.block_bits) - (uint32_t)(found & 7);
    return block;
}

/* An entry of the location table begins with the only one of its bytes that has the top bit set.
 * That byte holds its form, and how many code units it covers. */
static uint32_t decode(cursor *c, line_index index, uint32_t unit) {
    enum { SAME_LINE = 10, TWO_LINES_ON = 12, NO_COLUMNS = 13, LONG = 14, NO_LOCATION = 15 };
    uint32_t block = seek_checkpoint(index, unit, c);
    while (c->at < c->size) {
        uint8_t head = next_byte(c);
        if (!(head & 0x80)) continue;
        unsigned form = head >> 3 & 15;
        uint32_t end = c->unit + (head & 7U) + 1, step = 0;
        if ((end - 1) >> index.block_bits > block) keep_checkpoint(index, ++block, c, c->at - 1);
        if (form == NO_COLUMNS || form == LONG) step = signed_varint(c);
        if (form >= SAME_LINE && form <= TWO_LINES_ON) step = form - SAME_LINE;
        c->line = (int32_t)((uint32_t)c->line + step);
        c->unit = end;
        if (end > unit) return form != NO_LOCATION && c->line > 0 ? (uint32_t)c->line : 0;
    }
    return 0;
}

INP_OFF_THE_CALLERS_STACK static uint32_t line_in_python(inp_copies *from, uintptr_t code,
                                                         inprof_name name, uint32_t unit) {
    const inp_layout *layout = &inp_python.layout;
    uintptr_t table = inp_word_in(from, code, layout->code_lines);
    cursor c = {.from = from,
                .data = table + layout->bytes_data,
                .size = inp_word_in(from, table, layout->object_size),
                .line = inp_int_in(from, code, layout->code_first_line),
                .word_at = SIZE_MAX};
    return decode(&c, index_of(from, code, name), unit);
}

uint32_t inp_lines_find(inprof_capture *capture, inp_copies *from, uintptr_t frame,
                        inprof_name name, inp_code_kind kind, uint32_t unit) {
    if (kind == INP_CODE_WITHOUT_LINES) return 0;
    uint32_t line = line_in_python(from, inp_code_of(from, frame), name, unit);
    if (from && from->has_failed) return INP_LINE_UNREAD;
    if (kind == INP_CODE_PLAIN || line == 0) return line;
    uintptr_t globals = inp_word_in(from, frame, inp_python.layout.frame_globals);
    return inp_jinja_line(name, kind, globals, &line, inp_scratch_of(capture)) ? line
                                                                               : INP_LINE_UNREAD;
}
