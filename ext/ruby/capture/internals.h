/* The private structures of Ruby 3.1 to 4.0 that the sampler reads, and no more of them than that.
 * inp_layout_check holds them against a known stack before they are trusted.
 * Context: any, a signal handler included. A read may fault if the thread is amid a change. */
#ifndef INP_RUBY_CAPTURE_INTERNALS_H
#define INP_RUBY_CAPTURE_INTERNALS_H

#include <ruby.h>
#include <ruby/version.h>

/* These are the kinds of internal object that a stack refers to. */
typedef enum inp_object_kind {
    INP_OTHER_OBJECT = -1,
    INP_SPECIAL_VARIABLES = 2,
    INP_METHOD_ENTRY = 6,
    INP_INSTRUCTIONS = 7
} inp_object_kind;

/* Returns the kind of any object. */
static inline inp_object_kind inp_kind_of(VALUE object) {
    enum { KIND_BITS = 15 };
    if (RB_SPECIAL_CONST_P(object) || RB_BUILTIN_TYPE(object) != RUBY_T_IMEMO)
        return INP_OTHER_OBJECT;
    return (inp_object_kind)(RBASIC(object)->flags >> RUBY_FL_USHIFT & KIND_BITS);
}

/* A method is made by `def`, in C, or by `define_method` out of a block. */
enum { INP_WRITTEN_IN_RUBY = 0, INP_WRITTEN_IN_C = 1, INP_MADE_OF_BLOCK = 4 };

/* This is the start of Ruby's rb_method_definition_t. */
typedef struct inp_method_definition {
    unsigned type : 4;
    uintptr_t body; /* instructions, a C function or a Proc, in the order of the types above */
} inp_method_definition;

/* This is the start of Ruby's rb_callable_method_entry_t. */
typedef struct inp_method_entry {
    VALUE flags, owner;
    const inp_method_definition *definition;
    ID name;
} inp_method_entry;

/* Gives the body of a frame that is a method of that type, and otherwise 0. */
static inline uintptr_t inp_body_of(VALUE frame, unsigned type) {
    const inp_method_definition *definition = inp_kind_of(frame) == INP_METHOD_ENTRY
                                                  ? ((const inp_method_entry *)frame)->definition
                                                  : NULL;
    return definition && definition->type == type ? definition->body : 0;
}

/* A Proc's data begin with its block. */
typedef struct inp_block {
    VALUE self;
    const VALUE *environment;
    VALUE code;
    int type; /* 0 if `code` is instructions */
} inp_block;

/* Gives the instructions of a method that `define_method` made of a block, and otherwise 0. */
static inline VALUE inp_block_of(VALUE frame) {
    VALUE proc = inp_body_of(frame, INP_MADE_OF_BLOCK);
    if (!proc || !RB_TYPE_P(proc, RUBY_T_DATA)) return 0;
    const inp_block *block = RTYPEDDATA_DATA(proc);
    return block->type == 0 && inp_kind_of(block->code) == INP_INSTRUCTIONS ? block->code : 0;
}

/* This is the start of Ruby's rb_iseq_t. */
typedef struct inp_instructions {
    VALUE flags, wrapper;
    const struct {
        unsigned type, size;
        const VALUE *start;
    } * body;
} inp_instructions;

/* A frame's environment has its flags at 0, and these below them. */
enum { INP_OUTER_ENVIRONMENT = -1, INP_METHOD_OF_ENVIRONMENT = -2 };

/* These are bits of an environment's flags. */
enum {
    INP_IS_OUTERMOST = 0x2,
    INP_IS_BLOCK_AS_METHOD = 0x40,
    INP_IS_NOT_RUBY = 0x80,
    INP_IS_LAMBDA = 0x100,
    INP_FRAME_TYPE_BITS = 0x7fff0001,
    INP_FRAME_OF_METHOD = 0x11110001,
    INP_FRAME_OF_BLOCK = 0x22220001
};

/* Control frames lie at the end of the VM stack, with the callers at higher addresses. */
typedef struct inp_control_frame {
    const VALUE *pc, *sp;
    VALUE instructions, self;
    const VALUE *environment;
    const void *block_code;
#if RUBY_API_VERSION_CODE < 30300
    const VALUE *base;
#endif
    const void *jit_return; /* set while YJIT's code runs the frame, and after it has left off */
} inp_control_frame;

/* Each fiber has one execution context. */
typedef struct inp_context {
    const VALUE *stack;
    size_t stack_size; /* in words */
    const inp_control_frame *top;
    const VALUE *tag; /* lies in the native frame that last entered the interpreter */
} inp_context;

#endif
