#include "capture/process_tags.h"

#include "capture/thread_table.h"
#include "live/capture/tag_set.h"

inp_process_layer *_Atomic inp_current_process_layer;
_Atomic uint32_t inp_process_tags_version;

/* An await or a deferred sample may have begun under another layer, whose tags are no longer known.
 */
static bool began_before(const inprof_capture *capture, int64_t time) {
    const inp_deferred_queue *queues = capture->thread->queues;
    for (const inp_deferred_queue *queue = queues; queue < queues + INPROF_DEFERRED_QUEUES; queue++)
        if (queue->count > 0 && queue->time < time) return true;
    return capture->since != 0 && capture->since < time;
}

/* The entry has the layer's bytes, and the ref of the thread's own tags in place of a line. The
 * thread keeps its last one, since most of its samples are like the one before. */
static inp_name_ref name_both(inprof_capture *capture, inp_name_ref own, const inprof_tags *layer) {
    inp_layered_tags *last = &capture->thread->layered_tags;
    if (last->own != own || last->beneath != capture->tags || last->name < capture->oldest_name) {
        last->own = own;
        last->beneath = capture->tags;
        last->name = inprof_capture_define(capture, (inprof_text){layer->bytes, layer->size},
                                           (inprof_text){0}, own);
    }
    return inp_name_ref_of(last->name);
}

/* Only the drain thread comes here, so its variables must take none of the handler's stack. */
__attribute__((noinline)) static void add_to_copy(inp_blocked_stack *blocked,
                                                  const inprof_tags *layer) {
    blocked->tags_size = inp_tag_bytes_fill(blocked->tags, blocked->tags_size,
                                            (inprof_text){layer->bytes, layer->size});
}

void inp_capture_add_process_tags(inprof_capture *capture, const inp_process_layer *layer) {
    if (capture->blocked) {
        add_to_copy(capture->blocked, layer->tags);
    } else if (!began_before(capture, layer->since)) {
        inp_name_ref own = capture->tags;
        inprof_capture_tags(capture, layer->tags);
        if (own && capture->tags) capture->tags = name_both(capture, own, layer->tags);
    }
}
