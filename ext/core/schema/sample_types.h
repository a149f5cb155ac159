/* What a sample can measure. schema/type_rows.h has a row for each sample type.
 *
 * One sample has amounts of several types. That of a timer may have 1 of `samples` and 10 ms of
 * `cpu`. That of an allocation may have 1 of `allocation_samples`, 900 of `alloc_objects` and 64
 * KiB of `alloc_space`. In each the first type is the counter of the others: it counts their
 * samples.
 *
 * The main type of a process or a profile is the one that views show by default, and the main count
 * is its counter. Files and statistics call the main count `samples`, whichever type it is.
 *
 * Context: the table and the inline functions anywhere; the rest anywhere but a signal handler. */
#ifndef INP_SCHEMA_SAMPLE_TYPES_H
#define INP_SCHEMA_SAMPLE_TYPES_H

#include "schema/modes.h"

/* This gives INP_TYPE_ROWS, the number of rows. Its other enumerators are not used. */
enum {
#define INP_TYPE(id, number, ...) INP_ROW_OF_##id,
#include "schema/type_rows.h"
#undef INP_TYPE
    INP_TYPE_ROWS
};

/* This identifies a sample type, and indexes the table of them. */
typedef enum inp_sample_type {
#define INP_TYPE(id, number, ...) INP_TYPE_##id = (number),
#include "schema/type_rows.h"
#undef INP_TYPE
    INP_TYPE_SPARE = INP_TYPE_ROWS,    /* This row of the table is empty, for tests to fill. */
    INP_TYPE_COUNT = INP_TYPE_ROWS + 1 /* The table has this size. It also stands for no type. */
} inp_sample_type;

/* This is one row of the table of sample types. */
typedef struct inp_type_info {
    const char *name;  /* Recordings, pprof files and `--type` use this name. */
    const char *unit;  /* It is "count", "nanoseconds" or "bytes". */
    const char *title; /* Messages use this name, as in "The profile has no CPU time". */
    const char *label; /* A report's header has a line with this label, unless it is NULL. */

    /* A server gets the type as part of the profile that it knows by this name, such as "memory".
     * A type with NULL here is not pushed. */
    const char *push_name;

    /* These are the type's names in other tools' pprof files, separated by spaces. */
    const char *aliases;

    /* The summary of `inprof run` prints this after the type's total, as in "2.0 s of CPU". A type
     * with NULL here is left out. A counter's own total is not printed, and its phrase ends the
     * totals of its samples, as " allocated" does in "900 objects and 3.0 MiB allocated". */
    const char *phrase;

    inprof_mode mode; /* This mode records the type. */

    /* This is the type's counter. A type that needs no count of its samples names itself. */
    inp_sample_type counter;

    int priority;    /* A view shows the type that has the highest, unless told otherwise. */
    bool is_counter; /* The type measures nothing, and is 1 for each sample. */

    /* Its amounts add nothing to its counter. So a report tells how much of it was lost, and not
     * how many samples. */
    bool is_uncounted;

    /* It is a level at one moment, such as the memory in use, so a later amount replaces an earlier
     * one: see profile/snapshots.h. This has nothing to do with inprof_snapshot. */
    bool is_snapshot;

    bool shows_hours; /* A large amount of it is shown in hours. */
} inp_type_info;

/* This is the table of sample types. */
extern const inp_type_info inp_type_infos[INP_TYPE_COUNT];

/* Returns the counter of a type. */
static inline inp_sample_type inp_counter_of(inp_sample_type type) {
    return inp_type_infos[type].counter;
}

/* Returns whether a type is sampled at a rate, so that each sample stands for about one period. */
static inline bool inp_type_is_timed(inp_sample_type type) {
    return inp_counter_of(type) == INP_TYPE_SAMPLES;
}

/* This is a set of sample types, with one bit for each. */
typedef uint32_t inp_type_set;

/* This is the set of one type. */
#define INP_TYPE_BIT(type) ((inp_type_set)1 << (type))

/* These are the types that a timer's sample has. */
#define INP_CPU_TYPES (INP_TYPE_BIT(INP_TYPE_SAMPLES) | INP_TYPE_BIT(INP_TYPE_CPU))

/* These are the types of wall mode. `await` is the time for which asyncio tasks were suspended. */
#define INP_WALL_TYPES (INP_CPU_TYPES | INP_TYPE_BIT(INP_TYPE_WALL) | INP_TYPE_BIT(INP_TYPE_AWAIT))

/* These are the types of alloc mode in a runtime that does not tell sizes, as Ruby does not. */
#define INP_OBJECT_TYPES                                                                           \
    (INP_TYPE_BIT(INP_TYPE_ALLOCATION_SAMPLES) | INP_TYPE_BIT(INP_TYPE_ALLOC_OBJECTS))

/* These are the types of alloc mode. */
#define INP_ALLOC_TYPES (INP_OBJECT_TYPES | INP_TYPE_BIT(INP_TYPE_ALLOC_SPACE))

/* Returns whether a set has the type. */
static inline bool inp_type_set_has(inp_type_set types, inp_sample_type type) {
    return (types & INP_TYPE_BIT(type)) != 0;
}

/* This loops over the types of a set, and declares the variable `type`. */
#define INP_EACH_TYPE(types, type)                                                                 \
    for (inp_sample_type type = 0; (type) < INP_TYPE_COUNT; (type)++)                              \
        if (inp_type_set_has(types, type))

/* Returns every type that has a row. */
inp_type_set inp_all_types(void);

/* Returns the types that a set of modes records. */
inp_type_set inp_types_of_modes(inp_mode_set modes);

/* Returns the modes that record a set of types. */
inp_mode_set inp_type_set_modes(inp_type_set types);

/* Returns the types of a set that are snapshots. */
inp_type_set inp_type_set_snapshots(inp_type_set types);

/* Returns the types of a set whose counter is `count`. */
inp_type_set inp_type_set_counted_by(inp_type_set types, inp_sample_type count);

/* Returns the main type of a set: the one with the highest priority. */
inp_sample_type inp_type_set_main(inp_type_set types);

/* Returns the main count of a set: the counter of its main type. */
inp_sample_type inp_type_set_main_count(inp_type_set types);

/* Returns the types that a merge or a diff of two profiles keeps: those that both have. It returns
 * none if they have only a counter in common, unless one of them has nothing but counters. */
inp_type_set inp_type_set_shared(inp_type_set a, inp_type_set b);

/* Returns what a type is called among `types`: its name, or `samples` for the main count. */
const char *inp_type_name(inp_type_set types, inp_sample_type type);

/* Returns the type of the set that has this name, or INP_TYPE_COUNT. */
inp_sample_type inp_type_find(inp_type_set types, inprof_text name);

/* This is an amount of each sample type. None is negative. */
typedef struct inp_values {
    int64_t of[INP_TYPE_COUNT];
} inp_values;

/* Adds two amounts, which must not be negative. A damaged file may hold any number, so the sum
 * stops at INT64_MAX and never overflows. */
static inline int64_t inp_sum(int64_t a, int64_t b) {
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

/* Adds each amount of `more` to that of `sum`. */
static inline void inp_values_add(inp_values *sum, const inp_values *more) {
    for (size_t i = 0; i < INP_TYPE_COUNT; i++)
        sum->of[i] = inp_sum(sum->of[i], more->of[i]);
}

/* Returns the types whose amounts are not 0. */
static inline inp_type_set inp_values_types(const inp_values *values) {
    inp_type_set types = 0;
    for (size_t i = 0; i < INP_TYPE_COUNT; i++)
        if (values->of[i]) types |= INP_TYPE_BIT(i);
    return types;
}

#endif
