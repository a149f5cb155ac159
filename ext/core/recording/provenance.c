#include "recording/provenance.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "live/layout.h"

enum { LARGEST_PROCESS_MAP = 1 << 20 };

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

bool inp_provenance_of_live_file(int fd, inp_provenance *provenance) {
    inp_live_header header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.magic, INP_LIVE_MAGIC, sizeof header.magic) != 0 ||
        header.process_size > LARGEST_PROCESS_MAP)
        return false;
    inprof_text packed = {NULL, header.process_size};
    char *bytes = malloc(packed.size + 1);
    packed.data = bytes;
    inp_unpacked map = {0};
    bool is_there = bytes && pread(fd, bytes, packed.size, sizeof header) == (ssize_t)packed.size &&
                    inp_unpack(packed, &map) == INP_UNPACK_DONE;
    if (is_there) *provenance = inp_provenance_of(&map.data);
    inp_unpacked_free(&map);
    free(bytes);
    return is_there;
}
