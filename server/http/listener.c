/* Opened here rather than by libmicrohttpd, which cannot say why an address failed. */
#include "http/listener.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"

static struct addrinfo *resolve(const char *address, struct error *err)
{
    const char *colon = strrchr(address, ':');
    int64_t port = 0;
    if (!colon || colon == address || !number_parse_integer(colon + 1, &port) || port < 0 || port > UINT16_MAX) {
        error_set(err, ERR_INVALID, NULL,
                  "--listen takes HOST:PORT, such as 127.0.0.1:8470, 0.0.0.0:8470 or [::]:8470");
        return NULL;
    }
    int bracket = address[0] == '[' && colon[-1] == ']';
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * bracket, address + bracket);
    struct addrinfo *found = NULL;
    int failure = getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure)
        error_set(err, ERR_INVALID, NULL, "cannot listen on %s: %s", address, gai_strerror(failure));
    return failure ? NULL : found;
}

static void describe(struct listener *listener)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(listener->socket, (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    listener->loopback = text_starts_with(host, "127.") || text_equal(host, "::1");
    snprintf(listener->address, sizeof listener->address, bound.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host,
             port);
}

bool listener_open(struct listener *listener, const char *address, struct error *err)
{
    listener->socket = -1;
    struct addrinfo *found = resolve(address, err);
    if (!found)
        return false;
    const int on = 1;
    listener->socket = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool ok = listener->socket >= 0 && setsockopt(listener->socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
              setsockopt(listener->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
              bind(listener->socket, found->ai_addr, found->ai_addrlen) == 0 &&
              listen(listener->socket, SOMAXCONN) == 0;
    if (ok)
        describe(listener);
    else
        error_set(err, ERR_UNAVAILABLE, NULL, "cannot listen on %s: %s; choose another address with --listen", address,
                  strerror(errno));
    freeaddrinfo(found);
    return ok;
}
