/* check_lines
 *
 * Asks for lines all over a made-up location table of every form, in place and through copies. It
 * prints the first wrong line, or else the most reads that any took once the table had been seen.
 * It also fails if indexes of lines keep names out of the cache of code.
 */
#include <stdio.h>
#include <stdlib.h>

#include "capture/lines.h"
#include "capture/templates.h"

enum { UNITS = 600000, FIRST_LINE = 200000, QUESTIONS = 20000, HEAD = 256 };

inp_interpreter inp_python;

static _Alignas(8) uint8_t table[HEAD + 8 * UNITS], code[HEAD], frame[HEAD];
static uint32_t truth[UNITS + 8];
static size_t reads;

static uint32_t below(uint32_t limit) {
    static uint64_t seed = 1;
    seed = seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(seed >> 33) % limit;
}

static uint8_t *put_varint(uint8_t *at, uint32_t value) {
    for (; value >= 64; value >>= 6)
        *at++ = 64 | (value & 63);
    *at++ = (uint8_t)value;
    return at;
}

/* Gives the table's size. */
static size_t fill_table(uint8_t *start) {
    enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG = 14, NO_LOCATION = 15 };
    uint8_t *at = start;
    for (uint32_t unit = 0, line = FIRST_LINE; unit < UNITS;) {
        uint32_t form = below(16), length = 1 + below(below(8) + 1), extra = form < SAME_LINE;
        *at++ = (uint8_t)(0x80 | form << 3 | (length - 1));
        if (form == NO_COLUMNS || form == LONG) {
            uint32_t step = below(100), is_back = below(3) == 0;
            at = put_varint(at, step << 1 | is_back);
            line += is_back ? -step : step;
            extra = form == LONG ? 3 : 0;
        } else if (form >= SAME_LINE && form != NO_LOCATION) {
            line += form - SAME_LINE;
            extra = 2;
        }
        for (; extra > 0; extra--)
            *at++ = (uint8_t)below(64);
        for (; length > 0; length--)
            truth[unit++] = form == NO_LOCATION ? 0 : line;
    }
    return (size_t)(at - start);
}

static void put_word(uint8_t *object, size_t offset, uintptr_t value) {
    memcpy(object + offset, &value, sizeof value);
}

/* Gives long code a new name under those globals, as inp_naming_define does. */
static inp_code_facts define(inp_copies *from, uintptr_t long_code, uintptr_t globals) {
    static inprof_name name;
    inp_code_facts facts = {.name = name += 16, .length = UNITS};
    inp_lines_prepare(from, long_code, &facts);
    inp_code_cache_add(from, long_code, globals, &facts);
    return facts;
}

/* Gives how many reads it took. The code gets a new name each time, under other globals. */
static size_t ask(inp_copies *from, uint32_t unit) {
    static uintptr_t globals;
    inp_code_facts facts = define(from, (uintptr_t)code, globals += 16);
    reads = 0;
    uint32_t line = inp_line_of(NULL, from, (uintptr_t)frame, (uintptr_t)code, &facts, unit);
    if (line == truth[unit]) return reads;
    printf("unit %u has line %u, not %u\n", unit, truth[unit], line);
    exit(1);
}

/* Walks a stack of that code, and returns how many of its names were not in the cache. */
static int count_misses(const uintptr_t *stack, int depth, uintptr_t globals) {
    inp_code_facts facts;
    int misses = 0;
    for (int i = 0; i < depth; i++) {
        if (inp_code_cache_find(NULL, stack[i], globals, &facts)) continue;
        define(NULL, stack[i], globals);
        misses++;
    }
    return misses;
}

/* A set must come to hold as many running functions as it has ways, whatever ran before them. */
static void check_crowded_set(void) {
    enum { RIVALS = 2 * INPROF_CACHE_WAYS };
    uintptr_t rivals[RIVALS];
    for (uintptr_t address = 16, count = 0; count < RIVALS; address += 16)
        if (inprof_cache_index(address) == 0) rivals[count++] = address;
    for (int trial = 0; trial < 1000; trial++) {
        for (uint32_t left = below(20); left > 0; left--)
            define(NULL, rivals[below(RIVALS)], 16 << below(2));
        const uintptr_t *stack = rivals + below(INPROF_CACHE_WAYS);
        int depth = 1 + trial % INPROF_CACHE_WAYS, walks = 0;
        while (count_misses(stack, depth, 16) > 0) {
            if (++walks <= INPROF_CACHE_WAYS) continue;
            printf("%d functions keep pushing each other out of the cache\n", depth);
            exit(1);
        }
    }
}

int main(void) {
    static inp_copies copies;
    const inp_layout *layout = &inp_python.layout;
    if (!inp_layout_for(13, false, &inp_python.layout)) return 2;
    put_word(table, layout->object_size, fill_table(table + layout->bytes_data));
    put_word(code, layout->object_size, UNITS);
    put_word(code, layout->code_first_line, FIRST_LINE);
    put_word(code, layout->code_lines, (uintptr_t)table);
    put_word(frame, layout->frame_code, (uintptr_t)code);
    size_t most = 0, whole = ask(&copies, UNITS - 1);
    for (uint64_t i = 1; i <= QUESTIONS; i++) {
        size_t taken = ask(&copies, below(UNITS));
        if (taken > most) most = taken;
    }
    for (uint64_t i = 0; i < QUESTIONS; i++)
        ask(NULL, below(UNITS));
    check_crowded_set();
    printf("%zu %zu\n", most, whole);
    return 0;
}

uint64_t inp_copies_read(inp_copies *from, uintptr_t address, size_t size) {
    uint64_t value = 0;
    (void)from;
    reads++;
    memcpy(&value, (const void *)address, size);
    return value;
}

bool inp_copies_hold(inp_copies *from) {
    return from != NULL;
}

bool inprof_guarded_read(void *to, uintptr_t from, size_t size) {
    (void)to, (void)from, (void)size;
    abort();
}

char *inprof_capture_scratch(inprof_capture *capture) {
    (void)capture;
    abort();
}

bool inp_jinja_line(inprof_name name, inp_code_kind kind, uintptr_t globals, uint32_t *line,
                    inp_scratch *scratch) {
    (void)name, (void)kind, (void)globals, (void)line, (void)scratch;
    abort();
}
