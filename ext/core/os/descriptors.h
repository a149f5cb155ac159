/* Closes the descriptors that a helper process has inherited, so that it holds no pipe or lock of
 * the program that started it. Context: anywhere but a signal handler, unless a function says
 * otherwise. */
#ifndef INP_OS_DESCRIPTORS_H
#define INP_OS_DESCRIPTORS_H

#include <stdbool.h>

/* Closes every descriptor from `first` on. It allocates nothing and takes no lock, so the child of
 * a process with threads may call it. */
void inp_descriptors_close_from(int first);

/* Puts /dev/null in place of each descriptor that a child would inherit across exec. Their numbers
 * stay taken, since an interpreter in this process may still use them. */
void inp_descriptors_silence_inheritable(bool keeps_stderr);

#endif
