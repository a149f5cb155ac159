#include "uploader/monitor.h"

int main(void) {
    return inp_monitor_main();
}
