#include "io/stream.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "base/text.h"
#include "io/gzip.h"
#include "io/input_limits.h"

enum { READ_SIZE = 64 * 1024 };

static const char other_bytes[] = "other bytes follow its gzip";

/* The first layer is the file, and each other one unpacks the one before it. */
typedef struct layer {
    inp_buffer ahead; /* The bytes from `at` on have been produced, and not yet taken. */
    size_t at;
    uint64_t produced;
    z_stream gzip;
    bool between_members;
    bool ended;
} layer;

typedef enum refusal { NOT_REFUSED, SYSTEM_FAILED, UNPACKS_TOO_FAR, NESTED_TOO_DEEPLY } refusal;

struct inp_stream {
    int fd;
    uint64_t limit;
    inp_stream_listener *listener;
    void *context;
    layer layers[1 + INP_MOST_GZIP_LAYERS];
    size_t top;
    refusal refused;
    int failure; /* This is the errno of SYSTEM_FAILED. */
    const char *damage;
    uint64_t damage_offset;
};

static bool produce(inp_stream *stream, size_t level, inp_buffer *out);

static void fail(inp_stream *stream, int failure) {
    stream->refused = SYSTEM_FAILED;
    stream->failure = failure;
}

static inprof_text waiting(const layer *self) {
    return self->ahead.data ? inp_text_from(inp_buffer_text(&self->ahead), self->at)
                            : inp_text_of("");
}

static inprof_text look_ahead(inp_stream *stream, size_t level, size_t size) {
    layer *self = &stream->layers[level];
    if (self->at == self->ahead.size) self->at = self->ahead.size = 0;
    while (waiting(self).size < size && produce(stream, level, &self->ahead))
        continue;
    return waiting(self);
}

static size_t read_file(inp_stream *stream, char *room) {
    uint64_t left = stream->limit - stream->layers[0].produced;
    ssize_t got;
    do
        got = left ? read(stream->fd, room, left < READ_SIZE ? (size_t)left : READ_SIZE) : 0;
    while (got < 0 && errno == EINTR);
    if (got < 0) fail(stream, errno);
    if (got <= 0) {
        stream->layers[0].ended = true;
        return 0;
    }
    if (stream->listener) stream->listener((size_t)got, stream->context);
    return (size_t)got;
}

static uint64_t file_offset(const inp_stream *stream) {
    return stream->layers[0].produced - waiting(&stream->layers[0]).size;
}

static void end_layer(inp_stream *stream, layer *self, const char *damage) {
    self->ended = true;
    if (!damage || stream->damage) return;
    stream->damage = damage;
    stream->damage_offset = file_offset(stream);
}

/* `cat` joins gzip files, and tapes and some uploads pad them with zeros. */
static void find_next_member(inp_stream *stream, size_t level) {
    layer *self = &stream->layers[level];
    inprof_text next = look_ahead(stream, level - 1, strlen(INP_GZIP_MAGIC));
    self->between_members = false;
    if (inp_text_starts_with(next, INP_GZIP_MAGIC))
        inflateReset(&self->gzip);
    else
        end_layer(stream, self, next.size && next.data[0] ? other_bytes : NULL);
}

static size_t unpack_some(inp_stream *stream, size_t level, char *room) {
    layer *self = &stream->layers[level];
    if (self->between_members) find_next_member(stream, level);
    if (self->ended) return 0;
    inprof_text packed = look_ahead(stream, level - 1, 1);
    self->gzip.next_in = (Bytef *)packed.data;
    self->gzip.avail_in = (uInt)packed.size;
    self->gzip.next_out = (Bytef *)room;
    self->gzip.avail_out = READ_SIZE;
    int result = inflate(&self->gzip, Z_NO_FLUSH);
    stream->layers[level - 1].at += packed.size - self->gzip.avail_in;
    if (result == Z_STREAM_END)
        self->between_members = true;
    else if (result == Z_MEM_ERROR)
        fail(stream, ENOMEM);
    else if (result != Z_OK)
        end_layer(stream, self,
                  result == Z_BUF_ERROR ? "its gzip is cut short" : "its gzip is corrupt");
    if (self->produced > INP_FREELY_UNPACKED_BYTES &&
        self->produced / INP_MOST_GZIP_RATIO > file_offset(stream))
        stream->refused = UNPACKS_TOO_FAR;
    return READ_SIZE - self->gzip.avail_out;
}

static bool produce(inp_stream *stream, size_t level, inp_buffer *out) {
    layer *self = &stream->layers[level];
    if (self->ended || stream->refused) return false;
    char *room = inp_buffer_extend(out, READ_SIZE);
    if (!room) {
        fail(stream, ENOMEM);
        return false;
    }
    size_t size = 0;
    while (size == 0 && !self->ended && !stream->refused)
        size = level ? unpack_some(stream, level, room) : read_file(stream, room);
    out->size -= READ_SIZE - size;
    self->produced += size;
    return size > 0;
}

inp_stream *inp_stream_open(int fd, uint64_t limit, inp_stream_listener *listener, void *context) {
    inp_stream *stream = malloc(sizeof *stream);
    if (stream) *stream = (inp_stream){fd, limit, listener, .context = context};
    return stream;
}

void inp_stream_close(inp_stream *stream) {
    if (!stream) return;
    for (size_t level = 0; level <= stream->top; level++) {
        inp_buffer_free(&stream->layers[level].ahead);
        if (level) inflateEnd(&stream->layers[level].gzip);
    }
    free(stream);
}

void inp_stream_unpack(inp_stream *stream) {
    while (inp_text_starts_with(inp_stream_peek(stream, strlen(INP_GZIP_MAGIC)), INP_GZIP_MAGIC) &&
           !stream->refused) {
        if (stream->top == INP_MOST_GZIP_LAYERS)
            stream->refused = NESTED_TOO_DEEPLY;
        else if (inflateInit2(&stream->layers[stream->top + 1].gzip, INP_GZIP_WINDOW_BITS) == Z_OK)
            stream->top++;
        else
            fail(stream, ENOMEM);
    }
}

inprof_text inp_stream_peek(inp_stream *stream, size_t size) {
    inprof_text head = look_ahead(stream, stream->top, size);
    return (inprof_text){head.data, head.size < size ? head.size : size};
}

bool inp_stream_read(inp_stream *stream, inp_buffer *out) {
    layer *top = &stream->layers[stream->top];
    inprof_text peeked = waiting(top);
    if (peeked.size == 0) return produce(stream, stream->top, out);
    top->at = top->ahead.size;
    if (!inp_buffer_append(out, peeked.data, peeked.size)) fail(stream, ENOMEM);
    return !out->failed;
}

bool inp_stream_check(const inp_stream *stream, const char *name, inprof_error *error) {
    if (stream->refused == UNPACKS_TOO_FAR)
        return inp_fail(error, INPROF_BAD_FILE,
                        "%s unpacks to over %d times its size, which is the limit: if you trust "
                        "it, gunzip it first",
                        name, INP_MOST_GZIP_RATIO);
    if (stream->refused == NESTED_TOO_DEEPLY)
        return inp_fail(error, INPROF_BAD_FILE,
                        "%s is gzipped more than %d times over, which is the limit", name,
                        INP_MOST_GZIP_LAYERS);
    if (!stream->refused) return true;
    errno = stream->failure;
    return errno == ENOMEM ? inp_fail_memory(error) : inp_fail_errno(error, "cannot read %s", name);
}

bool inp_stream_is_cut(const inp_stream *stream) {
    return stream->refused || (stream->damage && stream->damage != other_bytes);
}

const char *inp_stream_damage(const inp_stream *stream, uint64_t *offset) {
    *offset = stream->damage_offset;
    return stream->damage;
}
