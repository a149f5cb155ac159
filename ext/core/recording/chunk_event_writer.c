/* The rows that say what happened: samples, waits, gaps and sums. */
#include "base/text.h"
#include "recording/chunk_sections.h"
#include "recording/chunk_writer.h"

static void pack_site(msgpack_packer *packer, inp_chunk_site site) {
    msgpack_pack_uint32(packer, site.thread);
    msgpack_pack_uint32(packer, site.stack);
    msgpack_pack_uint32(packer, site.tags);
}

static msgpack_packer begin_sample(inp_chunk_writer *writer, int which, uint32_t amounts,
                                   int64_t time, inp_chunk_site site) {
    msgpack_packer packer = add_items(writer, which, 4 + amounts);
    msgpack_pack_int64(&packer, time - writer->sections[which].last_time);
    writer->sections[which].last_time = time;
    pack_site(&packer, site);
    return packer;
}

void inp_chunk_sample(inp_chunk_writer *writer, int64_t time, uint32_t thread, uint32_t stack,
                      uint32_t tags, uint64_t cpu) {
    msgpack_packer packer =
        begin_sample(writer, SAMPLES, 1, time, (inp_chunk_site){thread, stack, .tags = tags});
    msgpack_pack_uint64(&packer, cpu);
}

static void pack_allocated(msgpack_packer *packer, const inp_values *values) {
    msgpack_pack_int64(packer, values->of[INP_TYPE_ALLOC_OBJECTS]);
    msgpack_pack_int64(packer, values->of[INP_TYPE_ALLOC_SPACE]);
}

/* Returns whether the values have no amounts but of `types`. */
static bool are_within(const inp_values *values, inp_type_set types) {
    return (inp_values_types(values) & ~types) == 0;
}

/* Returns whether the values are one sample of `count`, and have no amounts but of `types`. */
static bool are_one_sample(const inp_values *values, inp_sample_type count, inp_type_set types) {
    return values->of[count] == 1 && are_within(values, types);
}

/* Writes a row that serves any type. `cause` is empty for a sample. */
static void write_any_amounts(inp_chunk_writer *writer, int64_t time, inp_chunk_site site,
                              const char *cause, const inp_values *values) {
    const inp_process_types *types = &writer->types;
    msgpack_packer packer = add_items(writer, AMOUNTS, 1);
    msgpack_pack_array(&packer, 5 + types->listed_count);
    msgpack_pack_int64(&packer, time);
    pack_site(&packer, site);
    inp_pack_text(&packer, inp_text_of(cause));
    for (uint32_t i = 0; i < types->listed_count; i++)
        msgpack_pack_int64(&packer,
                           types->listed[i] < INP_TYPE_COUNT ? values->of[types->listed[i]] : 0);
}

void inp_chunk_amounts(inp_chunk_writer *writer, int64_t time, inp_chunk_site site,
                       const inp_values *values) {
    int64_t cpu = values->of[INP_TYPE_CPU] / 1000;
    int64_t length = values->of[inp_state_type(site.state)] / 1000;
    if (!site.state && are_one_sample(values, INP_TYPE_ALLOCATION_SAMPLES, INP_ALLOC_TYPES)) {
        msgpack_packer packer = begin_sample(writer, ALLOCATIONS, 2, time, site);
        pack_allocated(&packer, values);
    } else if (!site.state && !are_one_sample(values, INP_TYPE_SAMPLES, INP_CPU_TYPES)) {
        write_any_amounts(writer, time, site, "", values);
    } else if (!site.state || (site.state == INP_STATE_RUNNING && length == cpu)) {
        inp_chunk_sample(writer, time, site.thread, site.stack, site.tags, (uint64_t)cpu);
    } else {
        msgpack_packer packer = begin_sample(writer, SPANS, 3, time, site);
        msgpack_pack_uint32(&packer, site.state);
        msgpack_pack_int64(&packer, length);
        msgpack_pack_int64(&packer,
                           inp_state_lasts(site.state) ? values->of[INP_TYPE_SAMPLES] : cpu);
    }
}

void inp_chunk_open_wait(inp_chunk_writer *writer, int64_t since, inp_chunk_site site) {
    msgpack_packer packer = add_items(writer, WAITS, 1);
    msgpack_pack_array(&packer, 5);
    pack_site(&packer, site);
    msgpack_pack_uint32(&packer, site.state);
    msgpack_pack_int64(&packer, since);
}

void inp_chunk_withdraw_wait(inp_chunk_writer *writer, uint32_t thread) {
    msgpack_packer packer = add_items(writer, WAITS, 1);
    msgpack_pack_array(&packer, 1);
    msgpack_pack_uint32(&packer, thread);
}

static msgpack_packer begin_gap(inp_chunk_writer *writer, size_t items, int64_t time,
                                uint32_t thread, inp_cause cause) {
    msgpack_packer packer = add_items(writer, GAPS, 1);
    msgpack_pack_array(&packer, items);
    msgpack_pack_int64(&packer, time);
    msgpack_pack_uint32(&packer, thread);
    inp_pack_text(&packer, inp_text_of(inp_cause_names[cause]));
    return packer;
}

void inp_chunk_gap(inp_chunk_writer *writer, int64_t time, uint32_t thread, inp_cause cause,
                   uint64_t count, uint64_t cpu) {
    msgpack_packer packer = begin_gap(writer, 5, time, thread, cause);
    msgpack_pack_uint64(&packer, count);
    msgpack_pack_uint64(&packer, cpu);
}

void inp_chunk_lost_amounts(inp_chunk_writer *writer, int64_t time, inp_chunk_site site,
                            inp_cause cause, const inp_values *values) {
    inp_sample_type count = writer->types.main_count;
    inp_type_set usual = count == INP_TYPE_ALLOCATION_SAMPLES ? INP_ALLOC_TYPES : INP_CPU_TYPES;
    bool has_tags = cause == INP_CAUSE_NATIVE && site.tags != 0;
    if (!site.state && !are_within(values, usual)) {
        inp_chunk_site thread = {site.thread, .tags = has_tags ? site.tags : 0};
        write_any_amounts(writer, time, thread, inp_cause_names[cause], values);
        return;
    }
    if (!site.state && !has_tags && are_within(values, INP_TYPE_BIT(count) | INP_CPU_TYPES)) {
        inp_chunk_gap(writer, time, site.thread, cause, (uint64_t)values->of[count],
                      (uint64_t)values->of[INP_TYPE_CPU] / 1000);
        return;
    }
    msgpack_packer packer = begin_gap(writer, 7 + has_tags, time, site.thread, cause);
    msgpack_pack_int64(&packer, values->of[count]);
    msgpack_pack_int64(&packer, values->of[INP_TYPE_CPU] / 1000);
    if (site.state == INP_STATE_NONE) {
        pack_allocated(&packer, values);
    } else {
        msgpack_pack_uint32(&packer, site.state);
        msgpack_pack_int64(&packer, values->of[inp_state_type(site.state)] / 1000);
    }
    if (has_tags) msgpack_pack_uint32(&packer, site.tags);
}

void inp_chunk_sum(inp_chunk_writer *writer, inp_chunk_site site, inp_type_set types,
                   const inp_values *values) {
    msgpack_packer packer = add_items(writer, SUMS, 1);
    msgpack_pack_array(&packer,
                       3 + (size_t)__builtin_popcount(types) + (site.state != INP_STATE_NONE));
    pack_site(&packer, site);
    for (inp_sample_type type = 0; type < INP_TYPE_COUNT; type++)
        if (inp_type_set_has(types, type)) msgpack_pack_int64(&packer, values->of[type]);
    if (site.state != INP_STATE_NONE) msgpack_pack_uint32(&packer, site.state);
}
