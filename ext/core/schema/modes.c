#include "schema/modes.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

const inp_mode_info inp_mode_infos[INPROF_MODE_COUNT] = {
    [INPROF_MODE_CPU] = {"cpu", .ring_size = 64 << 10},
    [INPROF_MODE_WALL] = {"wall", INP_MODE_BIT(INPROF_MODE_CPU), .ring_size = 128 << 10},
    [INPROF_MODE_ALLOC] = {"alloc", .ring_size = 512 << 10},
};

const char inp_mode_choices[] = "cpu, wall or alloc, several of those between commas, or all";

static const char name_of_every_mode[] = "all";

inp_mode_set inp_mode_set_of(inprof_mode mode) {
    return INP_MODE_BIT(mode) | inp_mode_infos[mode].includes;
}

/* Returns the empty set for an unknown name. */
static inp_mode_set modes_named(inprof_text name) {
    for (inprof_mode mode = 0; mode < INPROF_MODE_COUNT; mode++)
        if (inp_text_is(name, inp_mode_infos[mode].name)) return inp_mode_set_of(mode);
    return inp_text_is(name, name_of_every_mode) ? INP_EVERY_MODE : 0;
}

bool inp_mode_set_parse(inprof_text text, inp_mode_set *modes) {
    *modes = 0;
    if (text.size == 0) return false;
    for (const char *at = text.data, *end = at + text.size;;) {
        const char *comma = memchr(at, ',', (size_t)(end - at));
        inp_mode_set named = modes_named(inp_text_trimmed(at, comma ? comma : end));
        *modes |= named;
        if (!named || !comma) return named != 0;
        at = comma + 1;
    }
}

/* Statistics hold these names, and may outlive both a session and a profile. */
static char set_names[1 << INPROF_MODE_COUNT][8 * INPROF_MODE_COUNT];

static void name_set(inp_mode_set modes) {
    inp_mode_set named = modes;
    for (inprof_mode mode = 0; mode < INPROF_MODE_COUNT; mode++)
        if (inp_mode_set_has(modes, mode)) named &= ~inp_mode_infos[mode].includes;
    for (inprof_mode mode = 0; mode < INPROF_MODE_COUNT; mode++) {
        size_t used = strlen(set_names[modes]);
        if (inp_mode_set_has(named, mode))
            snprintf(set_names[modes] + used, sizeof *set_names - used, "%s%s", used ? "," : "",
                     inp_mode_infos[mode].name);
    }
}

static void name_sets(void) {
    for (inp_mode_set modes = 0; modes < 1 << INPROF_MODE_COUNT; modes++)
        name_set(modes);
}

const char *inp_mode_set_name(inp_mode_set modes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, name_sets);
    return modes == INP_EVERY_MODE ? name_of_every_mode : set_names[modes];
}
