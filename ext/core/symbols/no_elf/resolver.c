/* A build without the sampler has no libdw, so native frames keep their modules and addresses. */
#include "symbols/resolver.h"

const char *inp_resolver_obstacle(void) {
    return "native frames have no names here, since inprof reads symbols only where it can sample: "
           "to keep the names, run `inprof export` on the machine that recorded them";
}

inp_resolver *inp_resolver_new(void) {
    return NULL;
}

bool inp_resolver_ask(inp_resolver *self, inp_users users, const inp_module_info *module,
                      uint64_t address, inp_answer *answer) {
    (void)self, (void)users, (void)module, (void)address, (void)answer;
    return false;
}

void inp_resolver_free(inp_resolver *self) {
    (void)self;
}

char *inp_resolver_demangle_cpp(const char *symbol) {
    (void)symbol;
    return NULL;
}
