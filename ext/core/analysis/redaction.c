#include "analysis/redaction.h"

#include "base/text.h"
#include "profile/labels.h"

typedef struct redactor {
    inp_redaction *redaction;
    inprof_profile *into;
    const inprof_profile *original;
    const inprof_option *options;
    size_t count;
    inp_buffer tag_sets; /* uint32_t: what each of the original's has become */
} redactor;

static bool drops(const redactor *self, inprof_text key) {
    for (size_t i = 0; i < self->count; i++)
        if (strcmp(self->options[i].name, INP_DROP_TAG) == 0 &&
            inp_text_is(key, self->options[i].value))
            return true;
    return false;
}

static void note_value(redactor *self, uint32_t string) {
    inprof_text value = inp_string_at(self->original, string);
    self->into->failed |=
        inp_table_intern(&self->redaction->values, value.data, value.size, NULL) == INP_NO_INDEX;
}

static uint32_t without_keys(redactor *self, uint32_t tag_set) {
    size_t count, kept = 0;
    const inp_pair *pairs = inp_pairs_at(self->original, tag_set, &count);
    inp_pair rest[2 * INP_PROFILE_MOST_TAGS];
    for (size_t i = 0; i < count; i++) {
        if (drops(self, inp_string_at(self->original, pairs[i].key)))
            note_value(self, pairs[i].value);
        else
            rest[kept++] = pairs[i];
    }
    uint32_t index = inp_table_intern(&self->into->tag_sets, rest, kept * sizeof *rest, NULL);
    self->into->failed |= index == INP_NO_INDEX;
    return index;
}

/* A value that is shorter than this may be part of a name by chance. */
enum { SHORTEST_SUBSTRING = 3 };

static bool was_dropped(const redactor *self, inprof_text word) {
    const inp_table *values = &self->redaction->values;
    for (uint32_t i = 0; word.size && i < values->count; i++) {
        inprof_text value = inp_table_key(values, i);
        if (value.size >= SHORTEST_SUBSTRING &&
            memmem(word.data, word.size, value.data, value.size))
            return true;
    }
    const char *equals = word.size ? memchr(word.data, '=', word.size) : NULL;
    if (equals) word = inp_text_from(word, (size_t)(equals - word.data) + 1);
    return word.size && inp_table_find(values, word.data, word.size) != INP_NO_INDEX;
}

/* A tag's value often came from an argument, as in `--tenant=acme`. The program itself stays. */
static uint32_t without_values(redactor *self, uint32_t command) {
    size_t count;
    const uint32_t *words = inp_command_at(self->original, command, &count);
    inp_buffer rest = {0};
    for (size_t i = 0; i < count; i++)
        if (i == 0 || !was_dropped(self, inp_string_at(self->original, words[i])))
            inp_buffer_append(&rest, &words[i], sizeof *words);
    self->into->failed |= rest.failed;
    if (rest.size)
        command =
            inp_profile_command(self->into, INP_ITEMS(rest, uint32_t), INP_COUNT(rest, uint32_t));
    inp_buffer_free(&rest);
    return command;
}

/* The main thread's id is the pid, so it goes with that. */
static void redact_threads(redactor *self) {
    bool drops_pid = drops(self, inp_text_of("pid"));
    bool drops_id = drops(self, inp_text_of("thread_id"));
    bool drops_name = drops(self, inp_text_of("thread_name"));
    self->into->lacks_thread_ids = drops_pid || drops_id;
    for (size_t i = 0; i < INP_COUNT(self->into->threads, inp_profile_thread); i++) {
        inp_profile_thread *thread = INP_ITEMS(self->into->threads, inp_profile_thread) + i;
        if (drops_id ||
            (drops_pid && thread->id == inp_process_at(self->original, thread->process)->pid))
            thread->id = 0;
        if (drops_name) note_value(self, thread->name);
        if (drops_name || was_dropped(self, inp_string_at(self->original, thread->name)))
            thread->name = 0;
    }
}

static void redact_processes(redactor *self) {
    bool drops_pid = drops(self, inp_text_of("pid"));
    for (size_t i = 0; i < INP_COUNT(self->into->processes, inp_process); i++) {
        inp_process *process = INP_ITEMS(self->into->processes, inp_process) + i;
        process->tags = INP_ITEMS(self->tag_sets, uint32_t)[process->tags];
        process->command = without_values(self, process->command);
        if (drops_pid) process->pid = process->parent_pid = 0;
    }
}

static void copy_event(redactor *self, int64_t time, uint32_t index, const inp_weight *weight) {
    inp_site site = *inp_site_at(self->original, index);
    site.tags = INP_ITEMS(self->tag_sets, uint32_t)[site.tags];
    inp_profile_add_event(self->into, time, site, weight);
}

/* Sites that differed only by a dropped tag become one. */
static void copy_events(redactor *self) {
    const inprof_profile *original = self->original;
    for (uint32_t i = 0; original->totals_only && i < original->sites.count; i++)
        copy_event(
            self, 0, i,
            &(inp_weight){*inp_total_at(original, i), (int64_t)inp_site_at(original, i)->gap - 1});
    for (size_t i = 0; i < INP_COUNT(original->events, inp_event); i++) {
        const inp_event *event = INP_ITEMS(original->events, inp_event) + i;
        copy_event(self, event->time, event->site, inp_weight_at(original, event->weight));
    }
    self->into->stats = original->stats;
    self->into->total = original->total;
}

/* The filters are kept as text, with ", " between them. A value may have that too, so nothing that
 * follows a dropped key is safe to keep. */
static void redact_selection(redactor *self) {
    inprof_text text = inp_buffer_text(&self->original->selection.text);
    inp_buffer *into = &self->into->selection.text;
    for (size_t at = 0, start = 0; at < text.size; at++) {
        inp_buffer_append(into, text.data + at, 1);
        if (at >= 2 && memcmp(text.data + at - 2, ", ", 2) == 0) start = at;
        if (text.data[at] != '=') continue;
        inprof_text key = {text.data + start, at - start};
        if (drops(self, key) ||
            (inp_text_ends_with(key, "!") && drops(self, (inprof_text){key.data, key.size - 1}))) {
            inp_buffer_printf(into, "...");
            break;
        }
    }
    self->into->failed |= into->failed;
}

/* Replaces the copy's tables and buffers that will change with its own, so that the original is
 * untouched. */
static bool separate(inprof_profile *into, const inprof_profile *original) {
    into->tag_sets = into->commands = (inp_table){0};
    into->sites = (inp_table){.key_size = original->sites.key_size};
    into->weights = (inp_table){.key_size = original->weights.key_size};
    into->processes = into->threads = into->totals = into->events = into->warnings =
        into->selection.text = (inp_buffer){0};
    inp_buffer_append(&into->processes, original->processes.data, original->processes.size);
    inp_buffer_append(&into->threads, original->threads.data, original->threads.size);
    return !into->processes.failed && !into->threads.failed &&
           inp_table_copy(&into->commands, &original->commands);
}

bool inp_redaction_make(inp_redaction *redaction, const inprof_profile *original,
                        const inprof_option *options, size_t count) {
    *redaction = (inp_redaction){.profile = *original};
    inprof_profile *into = &redaction->profile;
    into->dropped_values = &redaction->values;
    if (!separate(into, original)) return false;
    redactor self = {redaction, into, original, options, .count = count};
    for (uint32_t i = 0; i < original->tag_sets.count; i++)
        inp_buffer_append(&self.tag_sets, &(uint32_t){without_keys(&self, i)}, sizeof(uint32_t));
    into->failed |= self.tag_sets.failed || !self.tag_sets.data;
    if (!into->failed) {
        redact_threads(&self);
        redact_processes(&self);
        redact_selection(&self);
        copy_events(&self);
    }
    inp_buffer_free(&self.tag_sets);
    return !into->failed;
}

void inp_redaction_free(inp_redaction *redaction) {
    inprof_profile *profile = &redaction->profile;
    inp_table *tables[] = {&profile->tag_sets, &profile->commands, &profile->sites,
                           &profile->weights, &redaction->values};
    for (size_t i = 0; i < INP_LENGTH(tables); i++)
        inp_table_free(tables[i]);
    inp_buffer *buffers[] = {&profile->processes, &profile->threads, &profile->totals,
                             &profile->events, &profile->selection.text};
    for (size_t i = 0; i < INP_LENGTH(buffers); i++)
        inp_buffer_free(buffers[i]);
}

bool inp_redaction_finds(const inprof_profile *profile, const char *key) {
    for (uint32_t set = 0; set < profile->tag_sets.count; set++) {
        size_t count;
        const inp_pair *pairs = inp_pairs_at(profile, set, &count);
        for (size_t i = 0; i < count; i++)
            if (inp_text_is(inp_string_at(profile, pairs[i].key), key)) return true;
    }
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        inp_labels labels = inp_labels_of(profile, site);
        if (inp_labels_find(&labels, inp_text_of(key)).size) return true;
    }
    return false;
}
