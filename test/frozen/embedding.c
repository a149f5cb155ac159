/* Embeds Python through dlopen, as a program with plug-ins does: embedding LIBRARY SOURCE */
#include <dlfcn.h>

int main(int argc, char **argv) {
    void *python = argc == 3 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : 0;
    if (!python) return 2;
    ((void (*)(void))dlsym(python, "Py_Initialize"))();
    int failed = ((int (*)(const char *))dlsym(python, "PyRun_SimpleString"))(argv[2]);
    return ((int (*)(void))dlsym(python, "Py_FinalizeEx"))() || failed;
}
