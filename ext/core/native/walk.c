#include "native/walk.h"

#include <libunwind.h>
#include <string.h>

#include "files/linux/library.h"

#define QUOTED(word) #word
#define NAME_OF(word) QUOTED(word)

enum { MOST_FRAMES = 4096, MOST_RULE_BYTES = 2048 };

static struct {
    __typeof__(unw_create_addr_space) *create;
    __typeof__(unw_init_remote) *begin;
    __typeof__(unw_reg_states_iterate) *list_rules;
    __typeof__(unw_apply_reg_state) *apply_rule;
    __typeof__(unw_get_reg) *get_register;
    int (*search_table)(unw_addr_space_t space, unw_word_t pc, unw_dyn_info_t *table,
                        unw_proc_info_t *found, int needs_rules, void *context);
} libunwind;

static unw_addr_space_t space;

typedef struct stepper {
    inp_walk *walk;
    unw_cursor_t cursor;
    bool has_begun;
    uint64_t table; /* of the one function in hand: two offsets of 0, to its start and its FDE */
} stepper;

static int find_rules(unw_addr_space_t own, unw_word_t pc, unw_proc_info_t *found, int needs_rules,
                      void *context) {
    stepper *self = context;
    const inp_code *code = &self->walk->location.code;
    unw_dyn_info_t table = {.start_ip = code->start,
                            .end_ip = code->end,
                            .format = UNW_INFO_FORMAT_IP_OFFSET,
                            .u.rti = {.segbase = code->frame_entry,
                                      .table_len = 1,
                                      .table_data = (unw_word_t)&self->table}};
    pc = self->walk->location.pc; /* the cursor's may be a return address */
    return pc >= code->start && pc < code->end
               ? libunwind.search_table(own, pc, &table, found, needs_rules, context)
               : -UNW_ENOINFO;
}

static void put_rules(unw_addr_space_t own, unw_proc_info_t *found, void *context) {
    (void)own, (void)found, (void)context;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libunwind has fixed its type */
static int find_dynamic_list(unw_addr_space_t own, unw_word_t *address, void *context) {
    (void)own, (void)address, (void)context;
    return -UNW_ENOINFO;
}

static int access_memory(unw_addr_space_t own, unw_word_t address, unw_word_t *word, int writes,
                         void *context) {
    (void)own;
    stepper *self = context;
    inp_walk *walk = self->walk;
    if (writes) return -UNW_EINVAL;
    if (inp_walk_read_stack(walk, address, word)) return 0;
    *word = 0;
    if (address == (unw_word_t)&self->table) return 0;
    if (walk->location.module &&
        inp_module_read(walk->location.module, address, word, sizeof *word))
        return 0;
    /* An FDE also points to C++'s personality routine, which does not matter here. */
    bool is_on_stack = address - walk->copy->start < 2 * (size_t)INP_MOST_COPIED_BYTES;
    bool is_in_tables =
        walk->location.module && inp_range_holds(walk->location.module->tables, address);
    return is_on_stack || is_in_tables ? -UNW_EINVAL : 0;
}

static int access_register(unw_addr_space_t own, unw_regnum_t number, unw_word_t *word, int writes,
                           void *context) {
    (void)own;
    if (writes || number < 0 || number >= INP_REGISTER_COUNT) return -UNW_EBADREG;
    *word = ((stepper *)context)->walk->registers[number];
    return 0;
}

uintptr_t inp_walk_load(inprof_error *error) {
    const inp_import imports[] = {
        {NAME_OF(unw_create_addr_space), (void *)&libunwind.create},
        {NAME_OF(unw_reg_states_iterate), (void *)&libunwind.list_rules},
        {NAME_OF(unw_init_remote), (void *)&libunwind.begin},
        {NAME_OF(unw_get_reg), (void *)&libunwind.get_register},
        {NAME_OF(UNW_OBJ(dwarf_search_unwind_table)), (void *)&libunwind.search_table},
        {NAME_OF(unw_apply_reg_state), (void *)&libunwind.apply_rule}};
    if (!libunwind.apply_rule)
        inp_library_import("libunwind-" NAME_OF(UNW_TARGET) ".so.8", imports, INP_LENGTH(imports),
                           error);
    return (uintptr_t)libunwind.apply_rule;
}

/* Creates libunwind's address space. libunwind's first use opens a pipe that only its local
 * unwinder needs. That happens here, on the drain thread, whose descriptors are its own. */
static bool has_address_space(void) {
    static unw_accessors_t accessors = {.find_proc_info = find_rules,
                                        .put_unwind_info = put_rules,
                                        .get_dyn_info_list_addr = find_dynamic_list,
                                        .access_mem = access_memory,
                                        .access_reg = access_register};
    if (!space) space = libunwind.create(&accessors, 0);
    return space != NULL;
}

typedef enum outcome { FAILED, AT_ROOT, STEPPED } outcome;

static bool get_register(stepper *self, int number, uintptr_t *value) {
    return libunwind.get_register(&self->cursor, number, value) == 0;
}

static int keep_rule(void *context, void *rule, size_t size, unw_word_t start, unw_word_t end) {
    inp_walk *walk = context;
    if (walk->location.pc < start || walk->location.pc >= end) return 0;
    if (size <= MOST_RULE_BYTES)
        walk->location.rule = inp_location_keep_rule(walk->locations, walk->location_number,
                                                     (inprof_text){rule, size});
    return -UNW_ESTOPUNWIND;
}

/* Each location keeps its own rule: libunwind's cache takes two system calls for each frame, and
 * knows nothing of unloads. */
static outcome step_by_rules(stepper *self, uintptr_t *pc, uintptr_t *sp) {
    if (!self->has_begun && libunwind.begin(&self->cursor, space, self) != 0) return FAILED;
    self->has_begun = true;
    inp_walk *walk = self->walk;
    if (!walk->location.rule) libunwind.list_rules(&self->cursor, keep_rule, walk);
    if (!walk->location.rule) return FAILED;
    inprof_text kept = inp_table_key(&walk->locations->rules, walk->location.rule - 1);
    _Alignas(max_align_t) char rule[MOST_RULE_BYTES];
    memcpy(rule, kept.data, kept.size);
    if (libunwind.apply_rule(&self->cursor, rule) < 0 || !get_register(self, UNW_REG_IP, pc) ||
        !get_register(self, UNW_REG_SP, sp))
        return FAILED;
    return *pc ? STEPPED : AT_ROOT;
}

static outcome step_by_guess(stepper *self, uintptr_t *pc, uintptr_t *sp) {
    uintptr_t *registers = self->walk->registers, now[INP_REGISTER_COUNT] = {0};
    for (int i = 0; self->has_begun && i < INP_REGISTER_COUNT; i++)
        get_register(self, i, &now[i]);
    if (self->has_begun) memcpy(registers, now, sizeof now);
    self->has_begun = false;
    registers[INP_REGISTER_SP] = *sp;
    if (!inp_walk_guess_caller(self->walk)) return FAILED;
    *sp = registers[INP_REGISTER_SP];
    *pc = registers[INP_REGISTER_PC]--; /* a new cursor takes it for the instruction that runs */
    return STEPPED;
}

/* A return address may belong to the next line, or to the next function. A JIT's page is not
 * executable while the JIT writes to it, so there only the call shows that it is code. */
static uint32_t location_of_call(inp_walk *walk, uintptr_t return_address) {
    uint32_t location =
        inp_location_for(walk->locations, return_address - 1, walk->generation, false);
    if (location != INP_NO_LOCATION || !inp_walk_follows_call(return_address)) return location;
    return inp_location_for(walk->locations, return_address - 1, walk->generation, true);
}

bool inp_walk_stack(inp_walk *walk, inp_buffer *frames) {
    if (!has_address_space()) return false;
    stepper self = {.walk = walk};
    memcpy(walk->registers, walk->copy->registers, sizeof walk->registers);
    uintptr_t pc = walk->registers[INP_REGISTER_PC], sp = walk->registers[INP_REGISTER_SP];
    for (size_t depth = 0; depth < MOST_FRAMES; depth++) {
        inp_native_frame frame = {
            .location = depth ? location_of_call(walk, pc)
                              : inp_location_for(walk->locations, pc, walk->generation, true),
        };
        if (frame.location == INP_NO_LOCATION) return false;
        walk->location_number = frame.location;
        walk->location = *inp_location_at(walk->locations, frame.location);
        uintptr_t callee_sp = sp;
        outcome result =
            (walk->location.code.frame_entry ? step_by_rules : step_by_guess)(&self, &pc, &sp);
        if (result == STEPPED && sp < callee_sp) result = FAILED;
        frame.stack_end = result == STEPPED ? sp : 0;
        if (!inp_buffer_append(frames, &frame, sizeof frame)) return false;
        if (result != STEPPED) return result == AT_ROOT;
    }
    return false;
}
