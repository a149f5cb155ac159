#include "report/text/top.h"

#include <time.h>

#include "base/text.h"
#include "base/width.h"
#include "report/text/numbers.h"
#include "report/text/untagged.h"
#include "report/text/views.h"

enum { LEAST_HEIGHT_FOR_HEADER = 16, LEAST_HEIGHT_FOR_KEYS = 6, LEAST_SUBJECT = 12 };
enum { LEAST_HEIGHT_FOR_ADVICE = 23 };

static const struct {
    const char *title, *key;
} groupings[] = {[INP_BY_FUNCTION] = {.title = "function"},
                 [INP_BY_LINE] = {.title = "line"},
                 [INP_BY_PROCESS] = {"process", "pid"},
                 [INP_BY_THREAD] = {"thread", "thread_id"},
                 [INP_BY_STATE] = {"state", "thread_state"}};

static void group_by_tag(inp_top_view *view, inprof_text key) {
    inp_buffer_clear(&view->key);
    inp_buffer_printf(&view->key, "%.*s", (int)key.size, key.data);
    view->grouping = view->key.failed ? INP_BY_FUNCTION : INP_BY_TAG;
}

void inp_top_group_by(inp_top_view *view, const char *key) {
    group_by_tag(view, inp_text_of(key));
    for (inp_grouping grouping = INP_BY_PROCESS; grouping <= INP_BY_STATE; grouping++)
        if (strcmp(key, groupings[grouping].key) == 0) view->grouping = grouping;
}

/* Keys come and go, so their order is that of their text. Empty if none comes after `last`. */
static inprof_text key_after(const inprof_profile *profile, inprof_text last) {
    inprof_text next = {0};
    for (uint32_t site = 0; profile && site < profile->sites.count; site++) {
        size_t count;
        const inp_pair *pairs = inp_pairs_at(profile, inp_site_at(profile, site)->tags, &count);
        for (size_t i = 0; i < count; i++) {
            inprof_text key = inp_string_at(profile, pairs[i].key);
            if (inp_text_compare(key, last) > 0 && !memchr(key.data, '\0', key.size) &&
                (!next.size || inp_text_compare(key, next) < 0))
                next = key;
        }
    }
    return next;
}

void inp_top_next_grouping(inp_top_view *view, const inprof_profile *profile) {
    if (view->grouping == INP_BY_LINE || view->grouping == INP_BY_TAG) {
        if (view->grouping == INP_BY_LINE) inp_buffer_clear(&view->key);
        inprof_text key = key_after(profile, inp_buffer_text(&view->key));
        view->grouping = INP_BY_PROCESS;
        if (key.size) group_by_tag(view, key);
        return;
    }
    inp_grouping last = profile && inp_has_states(profile) ? INP_BY_STATE : INP_BY_THREAD;
    view->grouping = view->grouping < last ? view->grouping + 1 : INP_BY_FUNCTION;
}

static void put_title(inp_text_writer *writer, const inp_top_view *view) {
    inp_buffer rest = {0};
    inp_buffer_printf(&rest, "  by %s, %s  ",
                      view->grouping == INP_BY_TAG ? view->key.data
                                                   : groupings[view->grouping].title,
                      view->by_total ? "total" : "self");
    if (view->window) inp_buffer_printf(&rest, "last %s  ", inp_format_time(view->window).text);
    if (view->slowed_to)
        inp_buffer_printf(&rest, "every %s  ", inp_format_time(view->slowed_to).text);
    struct tm time;
    if (localtime_r(&(time_t){view->time / 1000000}, &time))
        inp_buffer_printf(&rest, "%02d:%02d:%02d", time.tm_hour, time.tm_min, time.tm_sec);

    inp_text_writer_style(writer, INP_YELLOW);
    if (view->has_ended || view->is_paused)
        inp_buffer_printf(&writer->out, view->has_ended ? "ENDED  " : "PAUSED  ");
    inp_text_writer_style(writer, INP_STRONG);
    size_t width_left = inp_text_writer_width_left(writer),
           needed = inp_width_of(inp_buffer_text(&rest));
    inp_text_writer_tail(writer, inp_text_of(view->subject),
                         width_left > needed + LEAST_SUBJECT ? width_left - needed : LEAST_SUBJECT);
    inp_text_writer_style(writer, INP_PLAIN);
    inp_text_writer_head(writer, inp_buffer_text(&rest), inp_text_writer_width_left(writer));
    inp_text_writer_end_line(writer);
    writer->out.failed |= rest.failed;
    inp_buffer_free(&rest);
}

static void put_help(inp_text_writer *writer) {
    static const char *const keys[][2] = {
        {"s", "sort by self or by total"},
        {"g", "group by function, line, each tag, process, thread and, in wall mode, state"},
        {"p, space", "pause, and go on. Sampling does not pause"},
        {"h, ?", "this help, which any key closes"},
        {"q", "quit"}};
    for (size_t i = 0; i < INP_LENGTH(keys); i++) {
        inp_buffer_printf(&writer->out, "%-11s", keys[i][0]);
        inp_text_writer_paragraph(writer, inp_text_of(keys[i][1]));
    }
    inp_text_writer_end_line(writer);
    inp_text_writer_paragraph(
        writer, inp_text_of("Self is a function's own share. Total includes what it calls."));
}

static void put_brief_header(inp_text_writer *writer, const inprof_profile *profile) {
    const inp_stats *stats = &profile->stats;
    inp_buffer_printf(&writer->out, "%s samples", inp_format_count(stats->samples).text);
    if (stats->sampled_time)
        inp_buffer_printf(&writer->out, " at %s Hz",
                          inp_format_count((uint64_t)(inp_stats_rate(stats) + 0.5)).text);
    inp_buffer_printf(&writer->out, ", lost ");
    inp_view_losses(profile, &writer->out);
    inp_text_writer_end_line(writer);
}

static unsigned count_lines(const inp_buffer *text) {
    unsigned count = 0;
    for (size_t at = 0; at < text->size; at++)
        count += text->data[at] == '\n';
    return count;
}

/* `height` is that of the whole writer, or 0. */
static void put_profile(inp_text_writer *writer, const inprof_profile *profile, unsigned height) {
    if (height && height < LEAST_HEIGHT_FOR_HEADER)
        put_brief_header(writer, profile);
    else
        inp_view_header(writer, profile);
    if (!inp_view_has_samples(writer, profile)) return;
    /* A filter that does nothing has only this screen to say so on. */
    for (size_t i = 0; profile->selection.text.size && inprof_profile_warning(profile, i); i++) {
        inp_text_writer_style(writer, INP_YELLOW);
        inp_buffer_printf(&writer->out, "warning: ");
        inp_text_writer_paragraph(writer, inp_text_of(inprof_profile_warning(profile, i)));
    }
    if (!height || height >= LEAST_HEIGHT_FOR_ADVICE) inp_view_untagged(writer, profile);
    unsigned used = count_lines(&writer->out) + 2; /* with the headings, and "N more" */
    if (height) writer->limit = writer->height = height > used ? height - used : 1;
    inprof_error error;
    if (inp_view_table(writer, profile, &error)) return;
    /* The key may be back in the next window. */
    writer->out.failed |= error.kind == INPROF_NO_MEMORY;
    inp_text_writer_paragraph(writer, inp_text_of(error.message));
}

static void put_absence(inp_text_writer *writer, const inp_top_view *view, bool has_profile) {
    inp_buffer text = {0};
    if (view->is_loading)
        inp_buffer_printf(&text, "Reading...");
    else if (view->has_ended)
        inp_buffer_printf(&text, "No samples were taken lately.");
    else
        inp_buffer_printf(&text, "Waiting for samples: %s.",
                          has_profile ? "the window has none. The program is idle or has ended; "
                                        "--window all shows all that was recorded"
                                      : view->absence);
    writer->out.failed |= text.failed;
    inp_text_writer_paragraph(writer, inp_buffer_text(&text));
    inp_buffer_free(&text);
}

static void put_body(inp_text_writer *writer, const inp_top_view *view,
                     const inprof_profile *profile, unsigned height) {
    if (view->shows_help)
        put_help(writer);
    else if (profile &&
             (profile->sites.count || profile->selection.matched_nothing || profile->stats.error))
        put_profile(writer, profile, height);
    else
        put_absence(writer, view, profile != NULL);
}

/* Appends a line of a writer, whose only escapes are its styles, as far as the terminal can show
 * it.
 */
static void fit_line(const inp_top_view *view, inprof_text line, inp_buffer *page) {
    for (size_t at = 0, used = 0; at < line.size;) {
        size_t begin = at;
        uint32_t code = inp_text_next(line, &at);
        while (code == '\x1b' && at < line.size && line.data[at - 1] != 'm')
            at++;
        inprof_text piece = {line.data + begin, at - begin};
        size_t width = code == '\x1b' ? 0 : inp_width_of(piece);
        used += width;
        if (code >= 0x80 && !view->has_utf8) piece = (inprof_text){"??", width};
        if (code == '\x1b' || !view->width || used <= view->width)
            inp_buffer_append(page, piece.data, piece.size);
    }
    inp_buffer_append(page, "\n", 1);
}

/* Moves the writer's lines to the page: exactly `height` of them, unless that is 0. */
static void fit(const inp_top_view *view, inp_text_writer *writer, unsigned height,
                inp_buffer *page) {
    page->failed |= writer->out.failed;
    inprof_text rest = inp_buffer_text(&writer->out);
    for (unsigned row = 0; !page->failed && (height ? row < height : rest.size > 0); row++) {
        const char *end = rest.size ? memchr(rest.data, '\n', rest.size) : NULL;
        size_t size = end ? (size_t)(end - rest.data) : rest.size;
        fit_line(view, (inprof_text){rest.data, size}, page);
        if (rest.size) rest = inp_text_from(rest, size + (end != NULL));
    }
    inp_buffer_free(&writer->out);
}

void inp_top_page(const inp_top_view *view, const inprof_profile *profile, inp_buffer *page) {
    enum { NARROWEST = 24 }; /* below which lines are cut, and not laid out */
    inp_text_writer writer = {
        .by = view->grouping == INP_BY_TAG ? view->key.data : groupings[view->grouping].key,
        .lines = view->grouping == INP_BY_LINE,
        .by_total = view->by_total,
        .color = view->has_color,
        .width = view->width && view->width < NARROWEST ? NARROWEST : view->width};
    bool has_keys = view->height >= LEAST_HEIGHT_FOR_KEYS;
    put_title(&writer, view);
    put_body(&writer, view, profile, view->height - has_keys);
    if (!view->height) inp_text_writer_end_line(&writer);
    fit(view, &writer, view->height - has_keys, page);
    if (!has_keys) return;
    inp_text_writer_style(&writer, INP_FAINT);
    inp_buffer_printf(&writer.out, "q quit  h help  s sort  g group  p %s",
                      view->is_paused ? "go on" : "pause");
    inp_text_writer_end_line(&writer);
    fit(view, &writer, 1, page);
}
