/* The extension for a build without the sampler. inprof/unsupported.rb supplies the other half. */
#include "reading/reading.h"

__attribute__((visibility("default"))) void Init_native(void);

void Init_native(void) {
    VALUE native = rb_const_get(inp_reading_define(), rb_intern("Native"));
    rb_require("inprof/unsupported");
    rb_funcall(native, rb_intern("stand_in_for_sampler"), 0);
}
