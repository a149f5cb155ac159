/* Refuses calls that would not do what they seem to. Context: with the GVL, in any Ractor. */
#ifndef INP_RUBY_READING_MISUSE_H
#define INP_RUBY_READING_MISUSE_H

#include <ruby.h>

/* Raises if the method was given a block, which Ruby would drop without a word. */
static inline void inp_refuse_block(const char *method) {
    if (rb_block_given_p())
        rb_raise(rb_eArgError, "%s takes no block, and would never run it", method);
}

#endif
