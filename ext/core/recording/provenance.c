#include "recording/provenance.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

inp_id_text inp_id_text_of(uint64_t id) {
    inp_id_text result;
    snprintf(result.text, sizeof result.text, "%016" PRIx64, id);
    return result;
}

uint64_t inp_id_parse(inprof_text text) {
    inp_id_text id = {""};
    if (text.size == sizeof id.text - 1) memcpy(id.text, text.data, text.size);
    return strspn(id.text, "0123456789abcdef") == text.size ? strtoull(id.text, NULL, 16) : 0;
}

bool inp_id_is_in(const inp_table *ids, uint64_t id) {
    inp_id_text key = inp_id_text_of(id);
    return inp_table_find(ids, key.text, strlen(key.text)) != INP_NO_INDEX;
}

static uint64_t id_in(const msgpack_object *map, const char *key) {
    const msgpack_object *value = inp_unpack_field(map, key);
    inprof_text text;
    return value && inp_unpack_text(value, &text) ? inp_id_parse(text) : 0;
}

inp_provenance inp_provenance_of(const msgpack_object *process) {
    if (process->type != MSGPACK_OBJECT_MAP) return (inp_provenance){0};
    return (inp_provenance){.id = id_in(process, "id"),
                            .parent = id_in(process, "parent_id"),
                            .pid = (int64_t)inp_count_in(process, "pid"),
                            .start = (int64_t)inp_count_in(process, "start"),
                            .tree = id_in(process, "family"),
                            .pid_space = inp_count_in(process, "pid_space"),
                            .birth = inp_count_in(process, "birth"),
                            .boot_time = (int64_t)inp_count_in(process, "boot_time")};
}
