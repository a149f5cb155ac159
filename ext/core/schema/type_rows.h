/* The sample types, one row each. To add a type, add a row: the recording, the views, the exports
 * and pushing all follow this table. inp_type_info in schema/sample_types.h explains the fields.
 *
 * Live files store a row's number, so a new row takes the next one. Types are listed in the order
 * of their numbers, which mean nothing else.
 *
 * This file has no guard: it is included wherever INP_TYPE(ID, NUMBER, FIELDS...) is defined. */

INP_TYPE(SAMPLES, 0, .name = "samples", .unit = "count", .title = "samples",
         .mode = INPROF_MODE_CPU, .counter = INP_TYPE_SAMPLES, .is_counter = true, .priority = 1,
         .push_name = "process_cpu", .aliases = "sample cpu_samples wall_samples cpu wall")

INP_TYPE(CPU, 1, .name = "cpu", .unit = "nanoseconds", .title = "CPU time", .label = "CPU time",
         .phrase = " of CPU", .mode = INPROF_MODE_CPU, .counter = INP_TYPE_SAMPLES, .priority = 80,
         .push_name = "process_cpu", .aliases = "cpu_time process_cpu")

INP_TYPE(WALL, 2, .name = "wall", .unit = "nanoseconds", .title = "wall time", .label = "Wall time",
         .phrase = " of wall time", .mode = INPROF_MODE_WALL, .counter = INP_TYPE_SAMPLES,
         .shows_hours = true, .priority = 90, .push_name = "wall",
         .aliases = "wall_time wallclock wall_clock")

INP_TYPE(AWAIT, 3, .name = "await", .unit = "nanoseconds", .title = "await time",
         .label = "Await time", .mode = INPROF_MODE_WALL, .counter = INP_TYPE_SAMPLES,
         .is_uncounted = true, .shows_hours = true, .priority = 70, .push_name = "wall")

INP_TYPE(ALLOCATION_SAMPLES, 4, .name = "allocation_samples", .unit = "count",
         .title = "allocation samples", .phrase = " allocated", .mode = INPROF_MODE_ALLOC,
         .counter = INP_TYPE_ALLOCATION_SAMPLES, .is_counter = true, .priority = 0)

INP_TYPE(ALLOC_OBJECTS, 5, .name = "alloc_objects", .unit = "count", .title = "allocations",
         .label = "Objects", .phrase = " objects", .mode = INPROF_MODE_ALLOC,
         .counter = INP_TYPE_ALLOCATION_SAMPLES, .priority = 40, .push_name = "memory",
         .aliases = "alloc_samples allocations")

INP_TYPE(ALLOC_SPACE, 6, .name = "alloc_space", .unit = "bytes", .title = "allocated bytes",
         .label = "Allocated", .phrase = "", .mode = INPROF_MODE_ALLOC,
         .counter = INP_TYPE_ALLOCATION_SAMPLES, .priority = 50, .push_name = "memory",
         .aliases = "alloc_size alloc_bytes")
