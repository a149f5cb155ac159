#include "capture/process_tags.h"

#include "capture/tag_set.h"
#include "capture/thread_table.h"

inp_process_layer *_Atomic inp_current_process_layer;
_Atomic uint32_t inp_process_tags_version;

/* An await or a held sample may have begun under another layer, whose tags are no longer known. */
static bool began_before(const inprof_capture *capture, int64_t time) {
    const inp_pile *piles = capture->thread->piles;
    for (const inp_pile *pile = piles; pile < piles + INPROF_PILES; pile++)
        if (pile->count > 0 && pile->time < time) return true;
    return capture->since != 0 && capture->since < time;
}

/* The entry has the layer's bytes, and the ref of the thread's own tags in place of a line. The
 * thread keeps its last one, since most of its samples are like the one before. */
static inp_name_ref name_both(inprof_capture *capture, inp_name_ref own, inp_name_ref beneath,
                              inprof_text bytes) {
    inp_layered_tags *last = &capture->thread->layered_tags;
    if (last->own != own || last->beneath != beneath || last->name < capture->oldest_name)
        *last = (inp_layered_tags){inprof_capture_define(capture, bytes, (inprof_text){0}, own),
                                   own, beneath};
    return inp_name_ref_of(last->name);
}

void inp_capture_add_process_tags(inprof_capture *capture, const inp_process_layer *layer) {
    inprof_text bytes = {layer->tags->bytes, layer->tags->size};
    inp_afar *afar = capture->afar;
    if (afar) {
        afar->tags_size = inp_tag_bytes_fill(afar->tags, afar->tags_size, bytes);
    } else if (!began_before(capture, layer->since)) {
        inp_name_ref own = capture->tags;
        inprof_capture_tags(capture, layer->tags);
        if (own && capture->tags) capture->tags = name_both(capture, own, capture->tags, bytes);
    }
}
