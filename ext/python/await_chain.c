/* Hands over the frames of a suspended coroutine, of what that awaits, and so on. Where the chain
 * cannot be followed, its last frame says so. It runs no Python code. */
#include "awaited.h"

#include "capture/memo.h"
#include "capture/phrase.h"
#include "capture/walk.h"

enum { MOST_LINKS = 1 << 16, MOST_LINKS_WITHOUT_FRAMES = 16 };

/* An awaitable that gets a frame. Of the kinds that have none, it is the one that was not followed.
 */
typedef struct chain_link {
    PyObject *object;
    inp_awaitable kind;
} chain_link;

/* The links, outermost first. */
typedef struct chain {
    chain_link *links;
    size_t count;
    size_t capacity;
} chain;

static bool append(chain *self, chain_link each) {
    if (self->count == self->capacity) {
        self->capacity = self->capacity ? 2 * self->capacity : 16;
        chain_link *larger = realloc(self->links, self->capacity * sizeof each);
        if (!larger) return false;
        self->links = larger;
    }
    self->links[self->count++] = each;
    return true;
}

static bool has_frame(inp_awaitable kind) {
    return kind == INP_AWAITABLE_INTERPRETED || kind == INP_AWAITABLE_COMPILED;
}

static bool is_in_chain(const chain *self, const PyObject *object) {
    for (size_t i = 0; i < self->count; i++)
        if (self->links[i].object == object) return true;
    return false;
}

/* An iterator may hold the very coroutine that awaits it, or a wrapper of one that has ended. */
static bool may_come_next(const chain *self, chain_link held) {
    return !is_in_chain(self, held.object) &&
           (held.kind != INP_AWAITABLE_INTERPRETED || inp_is_amid_await(held.object));
}

/* Gives the next link from `object` on, or one without an object if the chain ends in a future. */
static chain_link next_link(const chain *self, PyObject *object) {
    chain_link unfollowed = {0};
    for (int passed = 0; object && passed < MOST_LINKS_WITHOUT_FRAMES; passed++) {
        chain_link each = {object, inp_awaitable_kind(object)};
        if (each.kind == INP_AWAITABLE_FUTURE) return (chain_link){0};
        if (has_frame(each.kind))
            return unfollowed.kind != INP_AWAITABLE_OTHER || may_come_next(self, each) ? each
                                                                                       : unfollowed;
        if (unfollowed.kind != INP_AWAITABLE_OTHER) unfollowed = each;
        object = inp_awaited_by(object, each.kind);
    }
    return unfollowed;
}

/* No code object stands for these frames, so their names are kept by their text. */
static bool add_frame(inprof_capture *capture, inp_phrase name, inp_phrase file, uint32_t first) {
    uint64_t key = inp_memo_key_of_text(INP_MEMO_AWAITED_NAME, name.data, name.size), defined;
    key = inp_memo_key_of_text(inp_memo_key(key, first), file.data, file.size);
    if (!inp_memo_find(key, &defined) || defined < inprof_capture_oldest_name(capture)) {
        defined = inprof_capture_define(capture, (inprof_text){name.data, name.size},
                                        (inprof_text){file.data, file.size}, first);
        inp_memo_keep(key, defined);
    }
    inprof_capture_frame(capture, defined, 0);
    return defined != 0;
}

static bool add_text(inp_phrase *phrase, PyObject *text) {
    if (!text || !PyUnicode_Check(text)) return false;
    phrase->size += inp_text_copy((uintptr_t)text, phrase->data + phrase->size,
                                  phrase->capacity - phrase->size);
    return true;
}

static bool add_link(inprof_capture *capture, chain_link each) {
    if (each.kind == INP_AWAITABLE_INTERPRETED)
        return inp_walk_suspended(capture, (uintptr_t)each.object);
    inp_phrase name = {inprof_capture_scratch(capture), 0, INPROF_MAX_NAME_SIZE};
    inp_phrase file = {name.data + name.capacity, 0, INPROF_MAX_FILE_SIZE};
    if (each.kind != INP_AWAITABLE_COMPILED) {
        const char *type = Py_TYPE(each.object)->tp_name;
        inp_phrase_add(&name, "(await not followed: ");
        inp_phrase_add_bytes(&name, type, strlen(type));
        inp_phrase_add(&name, ")");
        return add_frame(capture, name, file, 0);
    }
    const PyCodeObject *code = inp_compiled_code_of(each.object);
    if (add_text(&name, inp_native_attribute(each.object, "__module__")))
        inp_phrase_add(&name, ".");
    add_text(&name, inp_native_attribute(each.object, "__qualname__"));
    if (code) add_text(&file, code->co_filename);
    return add_frame(capture, name, file, code ? (uint32_t)code->co_firstlineno : 0);
}

bool inp_await_chain_capture(inprof_capture *capture, PyObject *coroutine) {
    chain all = {0};
    bool whole = true;
    for (chain_link each = {coroutine, INP_AWAITABLE_INTERPRETED};
         each.object && all.count < MOST_LINKS;
         each = next_link(&all, inp_awaited_by(each.object, each.kind))) {
        whole = append(&all, each);
        if (!whole || !has_frame(each.kind)) break;
    }
    while (whole && all.count > 0)
        whole = add_link(capture, all.links[--all.count]);
    free(all.links);
    return whole;
}
