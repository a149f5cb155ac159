#include "cli/sampling/run_watcher.h"

#include <poll.h>
#include <unistd.h>

#include "base/text.h"
#include "os/detached.h"
#include "os/process.h"
#include "session/completion.h"
#include "tree/members.h"

enum { PAUSE_MILLISECONDS = 250 };

/* Looking for shells takes a pass over /proc, so it is done only when the known one has ended. */
static void outlast_shells(inp_family *family) {
    for (pid_t shell; (shell = inp_relatives_find_shell(family->id));) {
        for (uint64_t birth = inp_process_birth(shell);
             birth && inp_process_birth(shell) == birth;) {
            poll(NULL, 0, PAUSE_MILLISECONDS);
            inp_family_restore(family);
        }
    }
}

/* Returns whether the tree has ended. */
static bool try_to_end_tree(inp_family *family) {
    inp_path tree = inp_family_tree(family);
    if (inp_tree_will_be_restored(tree.text) || inp_tree_is_in_use(tree.text)) return false;
    if (!inp_membership_enter(&family->membership, tree.text, INP_TREE_OPEN))
        return !inp_tree_will_be_restored(tree.text) && !inp_tree_is_in_use(tree.text);
    inprof_error error;
    inp_departure departure = {.family = family, .way = INP_LEAVES_BY_EXIT};
    inp_depart(&departure);
    inp_complete(&departure, 0, NULL, &error);
    return !departure.has_survivors;
}

static void watch(inp_family *family) {
    if (family->membership.is_locked) outlast_shells(family);
    inp_membership_leave(&family->membership);
    if (family->output.kind != INP_OUTPUT_FILE) return;
    do
        poll(NULL, 0, PAUSE_MILLISECONDS);
    while (!try_to_end_tree(family) || !inp_complete_if_deserted(family));
}

pid_t inp_run_watcher_start(inp_family *family) {
    inprof_fork_intend(INPROF_FORK_TO_EXEC); /* This process may be inside another's profile. */
    pid_t pid = fork();
    inprof_fork_intend(INPROF_FORK_UNKNOWN);
    if (pid != 0) return pid;
    inp_detached_settle();
    dup2(STDOUT_FILENO, STDIN_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    inp_process_retitle(inp_text_of("inprof (watcher)"));
    if (chdir("/") == 0) watch(family);
    _exit(0);
}
