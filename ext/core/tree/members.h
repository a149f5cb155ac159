/* What /proc shows of the other processes of a tree, where its locks do not
 * tell enough. Context: anywhere but a signal handler. */
#ifndef INP_TREE_MEMBERS_H
#define INP_TREE_MEMBERS_H

#include <sys/types.h>

#include "base/buffer.h"

/* Returns whether that process holds a file of the tree with this id, even one that has been
 * removed. */
bool inp_process_is_member(pid_t pid, uint64_t tree);

/* Returns whether the process only serves its parent, and so ends just after it. Nobody waits for
 * such a process. */
bool inp_member_is_helper(pid_t pid);

/* Returns whether the process runs a Python, a Ruby or this process's own program, which may have
 * one built in. */
bool inp_member_is_interpreter(pid_t pid);

/* Returns a shell of the tree, which may yet start an interpreter, or 0. */
pid_t inp_members_find_shell(uint64_t tree);

/* Appends the pid_t of each shell and each other member, but for the helpers. It reads the mappings
 * of every process. */
void inp_members_list(uint64_t tree, pid_t left_out, inp_buffer *pids);

/* Appends the pid and the name of the process. */
void inp_member_describe(pid_t pid, inp_buffer *out);

/* Returns whether a process of the tree has just been started, or has exec'd, and is on its way to
 * join it.
 */
bool inp_members_are_starting(uint64_t tree);

#endif
