#include "report/html/tables.h"

#include <stdlib.h>

#include "profile/labels.h"

typedef struct collector {
    inp_page_tables *tables;
    const inprof_profile *profile;
    uint32_t side;
    uint32_t *shown; /* for each function: its index in the page plus one, or 0 */
    struct span {
        uint32_t size; /* the nodes in use at and beneath this one */
        uint32_t position, next_free, depth;
    } * spans;
    inp_buffer scratch;
} collector;

static uint32_t show_function(collector *self, uint32_t function) {
    if (self->shown[function]) return self->shown[function] - 1;
    inp_page_tables *tables = self->tables;
    uint32_t row = tables->diff ? tables->diff->matching.row_of[self->side][function] : function;
    bool added;
    uint32_t index = inp_table_intern(&tables->identities, &row, sizeof row, &added);
    if (index == INP_NO_INDEX ||
        (added && !inp_buffer_extend(&tables->functions, sizeof(inp_page_function))))
        return INP_NO_INDEX;
    inp_page_function *entry = INP_ITEMS(tables->functions, inp_page_function) + index;
    if (added || entry->side != self->side) *entry = (inp_page_function){self->side, function};
    self->shown[function] = index + 1;
    return index;
}

static uint32_t frame_of(collector *self, const inp_node *node) {
    const inp_page_frame frame = {self->side, inp_function_at(self->profile, node->function)->file,
                                  node->function, node->line, show_function(self, node->function)};
    if (frame.shown == INP_NO_INDEX) return INP_NO_INDEX;
    return inp_table_intern(&self->tables->frames, &frame, sizeof frame, NULL);
}

/* A caller has a lower index than its callees, so one pass each way does without recursion. */
static bool add_nodes(collector *self) {
    const inprof_profile *profile = self->profile;
    struct span *spans = self->spans;
    for (uint32_t i = 0; i < profile->sites.count; i++)
        spans[inp_site_at(profile, i)->stack].position = 1;
    for (uint32_t i = profile->nodes.count - 1; i > 0; i--) {
        if (spans[i].size || spans[i].position) spans[i].size++;
        spans[inp_node_at(profile, i)->caller].size += spans[i].size;
    }
    inp_buffer *nodes = &self->tables->nodes;
    spans[INP_NODE_ROOT].next_free = (uint32_t)INP_COUNT(*nodes, inp_page_node) + 1;
    if (!inp_buffer_extend(nodes, spans[INP_NODE_ROOT].size * sizeof(inp_page_node))) return false;
    for (uint32_t i = 1; i < profile->nodes.count; i++) {
        if (spans[i].size == 0) continue;
        const inp_node *node = inp_node_at(profile, i);
        struct span *span = &spans[i], *caller = &spans[node->caller];
        *span =
            (struct span){span->size, caller->next_free, caller->next_free + 1, caller->depth + 1};
        caller->next_free += span->size;
        uint32_t frame = frame_of(self, node);
        if (frame == INP_NO_INDEX) return false;
        INP_ITEMS(*nodes, inp_page_node)[span->position - 1] = (inp_page_node){span->depth, frame};
    }
    return true;
}

static uint32_t label_set_of(collector *self, uint32_t site) {
    inp_table *texts = &self->tables->texts;
    inp_labels labels = inp_labels_of(self->profile, site);
    inp_buffer_clear(&self->scratch);
    for (inprof_tag label; inp_labels_next(&labels, &label);) {
        inp_pair pair = {.key = inp_table_intern(texts, label.key.data, label.key.size, NULL)};
        pair.value = inp_table_intern(texts, label.value.data, label.value.size, NULL);
        if (pair.key == INP_NO_INDEX || pair.value == INP_NO_INDEX ||
            !inp_buffer_append(&self->scratch, &pair, sizeof pair))
            return INP_NO_INDEX;
    }
    return inp_table_intern(&self->tables->label_sets, self->scratch.data, self->scratch.size,
                            NULL);
}

static bool add_sites(collector *self) {
    for (uint32_t i = 0; i < self->profile->sites.count; i++) {
        const inp_page_site site = {self->spans[inp_site_at(self->profile, i)->stack].position,
                                    label_set_of(self, i), self->side, i};
        if (site.labels == INP_NO_INDEX ||
            !inp_buffer_append(&self->tables->sites, &site, sizeof site))
            return false;
    }
    return true;
}

static bool add_side(inp_page_tables *tables, uint32_t side) {
    const inprof_profile *profile = tables->profiles[side];
    collector self = {tables, profile, side, .shown = NULL};
    self.shown = calloc(profile->functions.count, sizeof *self.shown);
    self.spans = calloc(profile->nodes.count, sizeof *self.spans);
    bool good = self.shown && self.spans && add_nodes(&self) && add_sites(&self);
    free(self.shown);
    free(self.spans);
    inp_buffer_free(&self.scratch);
    return good;
}

static int compare_sites(const void *left, const void *right) {
    const inp_page_site *a = left, *b = right;
    if (a->node != b->node) return a->node < b->node ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

bool inp_page_tables_make(inp_page_tables *tables) {
    tables->frames.key_size = sizeof(inp_page_frame);
    for (uint32_t side = 0; side < tables->side_count; side++)
        if (!add_side(tables, side)) return false;
    if (tables->sites.size)
        qsort(tables->sites.data, INP_COUNT(tables->sites, inp_page_site), sizeof(inp_page_site),
              compare_sites);
    return true;
}

void inp_page_tables_free(inp_page_tables *tables) {
    inp_table_free(&tables->identities);
    inp_buffer_free(&tables->functions);
    inp_table_free(&tables->frames);
    inp_buffer_free(&tables->nodes);
    inp_table_free(&tables->texts);
    inp_table_free(&tables->label_sets);
    inp_buffer_free(&tables->sites);
}
