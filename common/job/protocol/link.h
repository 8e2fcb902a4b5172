/*
 * The connection between cl-job and one stage of its pipeline: JSON messages, one per line, on a
 * local socket. A message's type is in its "say". job/protocol/run.c describes the protocol.
 */
#pragma once

#include "base/buffer.h"
#include "json/document.h"

/* In the environment of a job's pipeline: the runner's address, and marks of --once and --group. */
#define LINK_ADDRESS_VARIABLE "CL_JOB"
#define LINK_ONCE_VARIABLE "CL_JOB_ONCE"
#define LINK_GROUP_VARIABLE "CL_JOB_GROUP"

struct link {
    int fd;
    bool is_closed; /* by the other side, and nothing is left to receive */
    struct buffer received;
};

struct link_address {
    char text[16];
};

/* Gives the listening socket, or -1. */
int link_listen(struct link_address *address, struct error *error);
/* False if nobody is waiting, or it is another user. */
bool link_accept(struct link *link, int listener);
bool link_connect(struct link *link, const char *address, struct error *error);
void link_release(struct link *link);

cJSON *link_message(const char *say);
bool link_message_is(const cJSON *message, const char *say);

/* Frees the message. If the other side has gone, the next receive shows it. */
void link_send(struct link *link, cJSON *message);

/* Gives NULL if the link is closed, or if nothing has come and `waits` is false. */
cJSON *link_receive(struct link *link, bool waits);
