/* Preloaded, this notes and refuses each connection or datagram to an Internet address. Making a
 * socket is allowed: Orbbec's SDK always makes some, and leaves them idle. */
#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "control.h"

static int refused(const struct sockaddr *to) {
    if (!to || to->sa_family == AF_UNIX || to->sa_family == AF_NETLINK) return 0;
    fclose(fopen(control_file("network"), "w"));
    errno = EACCES;
    return 1;
}

int connect(int socket, const struct sockaddr *to, socklen_t size) {
    return refused(to) ? -1 : syscall(SYS_connect, socket, to, size);
}

ssize_t sendto(int socket, const void *data, size_t length, int flags, const struct sockaddr *to,
               socklen_t size) {
    return refused(to) ? -1 : syscall(SYS_sendto, socket, data, length, flags, to, size);
}

ssize_t sendmsg(int socket, const struct msghdr *message, int flags) {
    return refused(message->msg_name) ? -1 : syscall(SYS_sendmsg, socket, message, flags);
}
