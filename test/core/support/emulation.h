/* Leaves out what qemu-user cannot run, when script/cross tests for AArch64.
 * qemu has no process_vm_readv, and so no live file. It cannot exec a program for AArch64, keeps
 * its own copy of the command line, and aborts when several threads fork. */
#ifndef TEST_SUPPORT_EMULATION_H
#define TEST_SUPPORT_EMULATION_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

/* Skips the running test if it is emulated. */
static inline void skip_under_qemu(void) {
    if (getenv("TEST_UNDER_QEMU")) skip();
}

#endif
