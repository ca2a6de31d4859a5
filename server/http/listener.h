/* The listening socket. */
#pragma once

#include <netdb.h>

#include "base/error.h"

struct listener {
    int socket;
    bool loopback;
    char address[NI_MAXHOST + NI_MAXSERV + 4]; /* HOST:PORT, with the port that it got */
};

/* `address` is HOST:PORT or [IPv6]:PORT. */
bool listener_open(struct listener *listener, const char *address, struct error *err);
