#include "session/process_map.h"

#include "base/random.h"
#include "base/text.h"
#include "os/capture/steady_clock.h"
#include "os/pid_space.h"
#include "recorder/command_line.h"
#include "recording/provenance.h"
#include "session/plan.h"
#include "timers/timer.h"

bool inp_process_map_pack(const inp_session *session, const inp_birth *birth, inp_buffer *out) {
    inp_buffer command = {0}, arguments = {0};
    inp_command_line_read(&session->tree.options, &command);
    for (size_t at = 0; at < command.size;) {
        inprof_text argument = {command.data + at, strnlen(command.data + at, command.size - at)};
        inp_buffer_append(&arguments, &argument, sizeof argument);
        at += argument.size + 1;
    }
    const inp_tree *tree = &session->tree;
    inprof_tag tags[INPROF_MAX_TAGS];
    inp_id_text id = inp_id_text_of(session->id),
                parent_id = birth->parent_id ? inp_id_text_of(birth->parent_id) : (inp_id_text){""};
    /* Where /proc does not name the namespace, a foreign one must not pass for the tree's. */
    inp_pid_space space = inp_pid_space_of_self();
    if (!space.key && session->pid_is_foreign) space.key = inp_random() >> 1;
    int64_t boot_time = inp_steady_clock_set();
    inp_process_info process = {.id = inp_text_of(id.text),
                                .parent_id = inp_text_of(parent_id.text),
                                .tree = tree->id,
                                .pid_space = space.key,
                                .birth = space.own_birth,
                                .boot_time = boot_time,
                                .pid = session->pid,
                                .parent_pid = birth->parent_pid,
                                .start = inp_steady_time(),
                                .command = INP_ITEMS(arguments, inprof_text),
                                .command_count = INP_COUNT(arguments, inprof_text),
                                .runtime = inp_text_of(tree->runtime->name),
                                .mode = inp_text_of(inp_mode_set_name(tree->options.modes)),
                                .caveat = inp_text_of(tree->caveat ? tree->caveat : ""),
                                .types = inp_tree_types(tree),
                                .timer = inp_text_of(inp_timer_names[tree->plan.kind]),
                                .rate = inp_tree_rate(tree),
                                .tags = tags,
                                .tag_count = inprof_tags_list(tree->options.tags, tags)};
    inp_pack_process(&process, out);
    inp_buffer_free(&command);
    inp_buffer_free(&arguments);
    return !out->failed;
}
