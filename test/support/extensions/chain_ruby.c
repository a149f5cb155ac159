#include <ruby.h>

#include "grind.h"

static APART VALUE relay(VALUE unused) {
    VALUE result = rb_yield(unused);
    sink++;
    return result;
}

static VALUE chain_call(VALUE self) {
    int state;
    VALUE result = rb_protect(relay, self, &state);
    if (state) rb_jump_tag(state);
    return result;
}

static VALUE chain_spin(VALUE self, VALUE turns) {
    grind(NUM2LONG(turns));
    return self;
}

void Init_chain(void);
void Init_chain(void) {
    VALUE module = rb_define_module("Chain");
    rb_define_module_function(module, "call", chain_call, 0);
    rb_define_module_function(module, "spin", chain_spin, 1);
}
