#include "formats/pprof/protobuf.h"

#include "base/text.h"

enum { MOST_VARINT_SIZE = 10 };

bool inp_take_varint(inprof_text *bytes, uint64_t *number) {
    uint64_t value = 0;
    for (size_t i = 0; i < bytes->size && i < MOST_VARINT_SIZE; i++) {
        unsigned char byte = (unsigned char)bytes->data[i];
        value |= (uint64_t)(byte & 0x7f) << 7 * i;
        if (byte & 0x80) continue;
        *bytes = inp_text_from(*bytes, i + 1);
        *number = value;
        return true;
    }
    return false;
}

bool inp_take_field(inprof_text *message, inp_field *field) {
    inprof_text rest = *message;
    uint64_t key, size;
    if (!inp_take_varint(&rest, &key) || key >> 3 == 0) return false;
    *field = (inp_field){.tag = key >> 3, .wire = key & 7};
    inprof_text after = rest;
    switch (field->wire) {
    case INP_WIRE_VARINT:
        if (!inp_take_varint(&after, &field->number)) return false;
        size = rest.size - after.size;
        break;
    case INP_WIRE_DELIMITED:
        if (!inp_take_varint(&rest, &size)) return false;
        break;
    case INP_WIRE_FIXED64:
        size = sizeof(uint64_t);
        break;
    case INP_WIRE_FIXED32:
        size = sizeof(uint32_t);
        break;
    default:
        return false;
    }
    if (size > rest.size) return false;
    field->bytes = (inprof_text){rest.data, (size_t)size};
    *message = inp_text_from(rest, (size_t)size);
    return true;
}

bool inp_read_numbers(inprof_text message, uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        numbers[i] = 0;
    for (inp_field field; inp_take_field(&message, &field);)
        if (field.tag < count) numbers[field.tag] = field.number;
    return message.size == 0;
}

void inp_put_varint(inp_buffer *out, uint64_t value) {
    unsigned char bytes[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (unsigned char)(value | 0x80);
    bytes[size++] = (unsigned char)value;
    inp_buffer_append(out, bytes, size);
}

void inp_put_number(inp_buffer *out, unsigned field, uint64_t value) {
    if (value == 0) return;
    inp_put_varint(out, field << 3 | INP_WIRE_VARINT);
    inp_put_varint(out, value);
}

void inp_put_bytes(inp_buffer *out, unsigned field, inprof_text bytes) {
    inp_put_varint(out, field << 3 | INP_WIRE_DELIMITED);
    inp_put_varint(out, bytes.size);
    inp_buffer_append(out, bytes.data, bytes.size);
}

void inp_put_part(inp_buffer *out, unsigned field, inp_buffer *part) {
    if (part->failed) out->failed = true;
    inp_put_bytes(out, field, inp_buffer_text(part));
    inp_buffer_clear(part);
}
