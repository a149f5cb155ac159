#include "push/uploader.h"

int main(void) {
    return inp_uploader_main();
}
