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
static void outlast_shells(inp_tree *tree) {
    for (pid_t shell; (shell = inp_members_find_shell(tree->id));) {
        for (uint64_t birth = inp_process_birth(shell);
             birth && inp_process_birth(shell) == birth;) {
            poll(NULL, 0, PAUSE_MILLISECONDS);
            inp_tree_restore(tree);
        }
    }
}

/* Returns whether the tree has ended. */
static bool try_to_end_tree(inp_tree *tree) {
    inp_path tree_file = inp_tree_file_path(tree);
    if (inp_tree_file_will_be_restored(tree_file.text) || inp_tree_file_is_in_use(tree_file.text))
        return false;
    if (!inp_membership_enter(&tree->membership, tree_file.text, INP_TREE_FILE_OPEN))
        return !inp_tree_file_will_be_restored(tree_file.text) &&
               !inp_tree_file_is_in_use(tree_file.text);
    inprof_error error;
    inp_departure departure = {.tree = tree, .way = INP_LEAVES_BY_EXIT};
    inp_depart(&departure);
    inp_complete(&departure, 0, NULL, &error);
    return !departure.has_survivors;
}

static void watch(inp_tree *tree) {
    if (tree->membership.is_locked) outlast_shells(tree);
    inp_membership_leave(&tree->membership);
    if (tree->output.kind != INP_OUTPUT_FILE) return;
    do
        poll(NULL, 0, PAUSE_MILLISECONDS);
    while (!try_to_end_tree(tree) || !inp_complete_if_deserted(tree));
}

pid_t inp_run_watcher_start(inp_tree *tree) {
    inprof_fork_intend(INPROF_FORK_TO_EXEC); /* This process may be inside another's profile. */
    pid_t pid = fork();
    inprof_fork_intend(INPROF_FORK_UNKNOWN);
    if (pid != 0) return pid;
    inp_detached_settle();
    dup2(STDOUT_FILENO, STDIN_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    inp_process_retitle(inp_text_of("inprof (watcher)"));
    if (chdir("/") == 0) watch(tree);
    _exit(0);
}
