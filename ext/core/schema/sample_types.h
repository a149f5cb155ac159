/* What a sample can measure. schema/type_rows.h has a row for each sample type.
 * Context: the table and the inline functions anywhere; the rest anywhere but a signal handler. */
#ifndef INP_SCHEMA_SAMPLE_TYPES_H
#define INP_SCHEMA_SAMPLE_TYPES_H

#include "schema/modes.h"

/* This only counts the rows, which may stand in any order. */
enum {
#define INP_TYPE(id, number, ...) INP_ROW_OF_##id,
#include "schema/type_rows.h"
#undef INP_TYPE
    INP_TYPE_ROWS
};

/* This is the number of a sample type. */
typedef enum inp_sample_type {
#define INP_TYPE(id, number, ...) INP_TYPE_##id = (number),
#include "schema/type_rows.h"
#undef INP_TYPE
    INP_TYPE_SPARE = INP_TYPE_ROWS,    /* This row of the table is empty, for tests to fill. */
    INP_TYPE_COUNT = INP_TYPE_ROWS + 1 /* The table has this size. It also stands for no type. */
} inp_sample_type;

/* This is one row of the table of sample types. */
typedef struct inp_type_info {
    const char *name;      /* Recordings, pprof files and `--type` call the type by this. */
    const char *unit;      /* It is "count", "nanoseconds" or "bytes". */
    const char *title;     /* A sentence calls the type by this. */
    const char *label;     /* A report's header shows the total under this, unless it is NULL. */
    const char *push_name; /* The type is pushed in the profile of this name, unless it is NULL. */
    const char *aliases;   /* Other tools' pprof files use these names, between spaces. */

    /* This follows the total in the summary of a run, which leaves out a type that has none. That
     * of a count follows the last of the totals that it counts. */
    const char *phrase;

    inprof_mode mode;        /* This mode records the type. */
    inp_sample_type counter; /* This type counts its samples. It may be the type itself. */
    int priority;      /* A view shows the type that has the highest, unless told otherwise. */
    bool is_counter;   /* The type only counts the samples of others. */
    bool is_uncounted; /* Its records are no samples, so its losses are told as amounts. */
    bool is_snapshot;  /* It is a level that does not add up over time: profile/snapshots.h. */
    bool shows_hours;  /* A large amount of it is shown in hours. */
} inp_type_info;

/* This is the table of sample types. */
extern const inp_type_info inp_type_infos[INP_TYPE_COUNT];

/* Returns the type that counts the samples of `type`. */
static inline inp_sample_type inp_counter_of(inp_sample_type type) {
    return inp_type_infos[type].counter;
}

/* Returns whether a type is sampled by time, so that its samples have a rate and weigh alike. */
static inline bool inp_type_is_timed(inp_sample_type type) {
    return inp_counter_of(type) == INP_TYPE_SAMPLES;
}

/* This is a set of sample types, with one bit for each. */
typedef uint32_t inp_type_set;

/* This is the set of one type. */
#define INP_TYPE_BIT(type) ((inp_type_set)1 << (type))

/* These are the types that a timer's sample has. */
#define INP_CPU_TYPES (INP_TYPE_BIT(INP_TYPE_SAMPLES) | INP_TYPE_BIT(INP_TYPE_CPU))

/* These are the types that samples with a thread's state have. */
#define INP_WALL_TYPES (INP_CPU_TYPES | INP_TYPE_BIT(INP_TYPE_WALL) | INP_TYPE_BIT(INP_TYPE_AWAIT))

/* These are the types that the sample of an allocation has, if its size is not known. */
#define INP_OBJECT_TYPES                                                                           \
    (INP_TYPE_BIT(INP_TYPE_ALLOCATION_SAMPLES) | INP_TYPE_BIT(INP_TYPE_ALLOC_OBJECTS))

/* These are the types that the sample of an allocation has. */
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

/* Returns the types of a set whose samples are counted by `count`. */
inp_type_set inp_type_set_counted_by(inp_type_set types, inp_sample_type count);

/* Returns the type of a set that views show, unless another is asked for. */
inp_sample_type inp_type_set_main(inp_type_set types);

/* Returns the type that counts the main type's samples. It is what a process with these types calls
 * `samples`, in its files and its statistics. */
inp_sample_type inp_type_set_main_count(inp_type_set types);

/* Returns the types in which two profiles can be added or compared. There are none if the profiles
 * measure different things. */
inp_type_set inp_type_set_shared(inp_type_set a, inp_type_set b);

/* Returns what a type is called among `types`: its name, or `samples` for the main count. */
const char *inp_type_name(inp_type_set types, inp_sample_type type);

/* Returns the type of the set that has this name, or INP_TYPE_COUNT. */
inp_sample_type inp_type_find(inp_type_set types, inprof_text name);

/* This is an amount of each sample type. None is negative. */
typedef struct inp_values {
    int64_t of[INP_TYPE_COUNT];
} inp_values;

/* Adds two amounts, which must not be negative. They come from files, so sums stop at INT64_MAX. */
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
