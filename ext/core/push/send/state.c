#include "push/send/state.h"

void inp_sender_set_deadline(inp_sender *sender, uint64_t time) {
    if (!sender->deadline) sender->deadline = inp_push_now(&sender->clock) + time;
}

bool inp_sender_is_out_of_time(const inp_sender *sender) {
    return sender->deadline && inp_push_now(&sender->clock) >= sender->deadline;
}

int64_t inp_sender_time_left(const inp_sender *sender, int64_t start) {
    return sender->exporter->max_age - (inp_push_wall_time(&sender->clock) - start);
}

bool inp_sender_should_log(inp_sender *sender, long topic) {
    bool added = false;
    inp_table_intern(&sender->logged, &topic, sizeof topic, &added);
    return added;
}
