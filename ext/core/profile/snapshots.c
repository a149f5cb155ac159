#include "profile/snapshots.h"

/* This is one sample of a snapshot, and the total that has it. */
typedef struct part {
    uint32_t index;
    inp_values values;
} part;

typedef struct snapshot {
    int64_t time;
    inp_buffer parts;
} snapshot;

static snapshot *latest_of(inp_snapshots *snapshots, uint32_t process) {
    while (INP_COUNT(snapshots->latest, snapshot) <= process)
        if (!inp_buffer_append(&snapshots->latest, &(snapshot){0}, sizeof(snapshot))) return NULL;
    return INP_ITEMS(snapshots->latest, snapshot) + process;
}

/* A sum that stopped at its limit may be less than its parts. */
static void subtract(inp_type_set types, const inp_values *values, inp_values *from) {
    INP_EACH_TYPE (types, type)
        from->of[type] = from->of[type] > values->of[type] ? from->of[type] - values->of[type] : 0;
}

static void take_out(inp_type_set types, snapshot *old, inp_values *totals, inp_values *sum) {
    for (size_t i = 0; i < INP_COUNT(old->parts, part); i++) {
        const part *own = INP_ITEMS(old->parts, part) + i;
        subtract(types, &own->values, &totals[own->index]);
        if (sum) subtract(types, &own->values, sum);
    }
    inp_buffer_clear(&old->parts);
}

bool inp_snapshots_add(inp_snapshots *snapshots, inp_addend addend, inp_values *totals,
                       inp_values *sum) {
    part own = {addend.index, *addend.values};
    if (inp_snapshots_include(snapshots, addend.values, addend.is_gap)) {
        snapshot *latest = latest_of(snapshots, addend.process);
        if (!latest) return false;
        if (addend.time > latest->time) {
            take_out(snapshots->types, latest, totals, sum);
            latest->time = addend.time;
        }
        if (addend.time < latest->time)
            subtract(snapshots->types, addend.values, &own.values);
        else if (!inp_buffer_append(&latest->parts, &own, sizeof own))
            return false;
    }
    inp_values_add(&totals[own.index], &own.values);
    if (sum) inp_values_add(sum, &own.values);
    return true;
}

int64_t inp_snapshots_time(const inp_snapshots *snapshots, uint32_t process) {
    bool is_known = process < INP_COUNT(snapshots->latest, snapshot);
    return is_known ? INP_ITEMS(snapshots->latest, snapshot)[process].time : 0;
}

void inp_snapshots_free(inp_snapshots *snapshots) {
    for (size_t i = 0; i < INP_COUNT(snapshots->latest, snapshot); i++)
        inp_buffer_free(&INP_ITEMS(snapshots->latest, snapshot)[i].parts);
    inp_buffer_free(&snapshots->latest);
}
