#include "recording/pack.h"

#include "base/text.h"
#include "recording/chunk_writer.h"
#include "recording/provenance.h"

static int append_packed(void *buffer, const char *data, size_t size) {
    return inp_buffer_append(buffer, data, size) ? 0 : -1;
}

msgpack_packer inp_packer_for(inp_buffer *buffer) {
    return (msgpack_packer){.data = buffer, .callback = append_packed};
}

void inp_pack_text(msgpack_packer *packer, inprof_text text) {
    inp_buffer repaired = {0};
    if (!inp_text_is_valid(text)) {
        inp_buffer_append_repaired(&repaired, text);
        text = inp_buffer_text(&repaired);
    }
    msgpack_pack_str(packer, text.size);
    msgpack_pack_str_body(packer, text.data, text.size);
    inp_buffer_free(&repaired);
}

void inp_pack_text_field(msgpack_packer *packer, const char *key, inprof_text value) {
    inp_pack_text(packer, inp_text_of(key));
    inp_pack_text(packer, value);
}

void inp_pack_integer_field(msgpack_packer *packer, const char *key, int64_t value) {
    inp_pack_text(packer, inp_text_of(key));
    msgpack_pack_int64(packer, value);
}

void inp_pack_tags(msgpack_packer *packer, const inprof_tag *tags, size_t count) {
    msgpack_pack_map(packer, count);
    for (size_t i = 0; i < count; i++) {
        inp_pack_text(packer, tags[i].key);
        inp_pack_text(packer, tags[i].value);
    }
}

static void pack_users(msgpack_packer *packer, inp_users users) {
    inp_pack_text(packer, inp_text_of("users"));
    msgpack_pack_array(packer, users.count);
    for (size_t i = 0; i < users.count; i++)
        msgpack_pack_uint32(packer, users.list[i].id);
}

/* A reader knows the usual types of CPU mode. */
static bool lists_types(const inp_process_info *process) {
    return process->types && !(process->types == INP_CPU_TYPES &&
                               inp_text_is(process->mode, inp_mode_infos[INPROF_MODE_CPU].name));
}

void inp_pack_process(const inp_process_info *process, inp_buffer *out) {
    msgpack_packer packer = inp_packer_for(out);
    msgpack_pack_map(&packer, 11U + lists_types(process) + (process->caveat.size > 0) +
                                  (process->tree ? 4 : 0) + (process->users.count > 0));
    if (process->users.count) pack_users(&packer, process->users);
    if (process->caveat.size) inp_pack_text_field(&packer, "caveat", process->caveat);
    inp_pack_text_field(&packer, "id", process->id);
    inp_pack_text_field(&packer, "parent_id", process->parent_id);
    if (process->tree) {
        inp_pack_text_field(&packer, "family", inp_text_of(inp_id_text_of(process->tree).text));
        inp_pack_integer_field(&packer, "pid_space", (int64_t)process->pid_space);
        inp_pack_integer_field(&packer, "birth", (int64_t)process->birth);
        inp_pack_integer_field(&packer, "boot_time", process->boot_time);
    }
    inp_pack_integer_field(&packer, "pid", process->pid);
    inp_pack_integer_field(&packer, "parent_pid", process->parent_pid);
    inp_pack_integer_field(&packer, "start", process->start);
    inp_pack_text_field(&packer, "runtime", process->runtime);
    inp_pack_text_field(&packer, "mode", process->mode);
    inp_pack_text_field(&packer, "timer", process->timer);
    inp_pack_integer_field(&packer, "rate", process->rate);
    inp_pack_text(&packer, inp_text_of("command"));
    msgpack_pack_array(&packer, process->command_count);
    for (size_t i = 0; i < process->command_count; i++)
        inp_pack_text(&packer, process->command[i]);
    inp_pack_text(&packer, inp_text_of("tags"));
    inp_pack_tags(&packer, process->tags, process->tag_count);
    if (!lists_types(process)) return;
    inp_pack_text(&packer, inp_text_of("types"));
    msgpack_pack_array(&packer, (size_t)__builtin_popcount(process->types));
    for (inp_sample_type column = 0; column < INP_TYPE_COUNT; column++)
        if (inp_type_set_have(process->types, column))
            inp_pack_text(&packer, inp_text_of(inp_type_name(process->types, column)));
}
