#include "child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t fork_bound(void)
{
    pid_t parent = getpid(), pid = fork();
    if (pid < 0)
        fail(EXIT_FAILURE, "cannot start a process: %s; raise the process limit or lower --max-workers",
             strerror(errno));
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        // The parent may have ended before that request.
        if (getppid() != parent)
            _exit(EXIT_FAILURE);
    }
    return pid;
}

struct child start_child(int64_t time_limit_ns)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
        fail(EXIT_FAILURE, "cannot make a socket pair: %s", strerror(errno));
    pid_t pid = fork_bound();
    close(ends[pid ? 1 : 0]);
    return (struct child){.pid = pid, .socket = ends[pid ? 0 : 1], .deadline = monotonic_ns() + time_limit_ns};
}

static bool wait_until_ready(const struct child *child, short event)
{
    struct pollfd watched = {.fd = child->socket, .events = event};
    while (monotonic_ns() < child->deadline)
        if (poll(&watched, 1, 1000) > 0)
            return true;
    return false;
}

static bool transfer(const struct child *child, short direction, char *bytes, size_t size)
{
    while (size) {
        ssize_t moved = direction == POLLIN ? recv(child->socket, bytes, size, MSG_DONTWAIT)
                                            : send(child->socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved > 0) {
            bytes += moved;
            size -= moved;
        } else if (moved == 0 || errno != EAGAIN || !wait_until_ready(child, direction)) {
            return false;
        }
    }
    return true;
}

bool send_bytes(const struct child *child, const void *bytes, size_t size)
{
    return transfer(child, POLLOUT, (char *)bytes, size);
}

bool receive_bytes(const struct child *child, void *bytes, size_t size)
{
    return transfer(child, POLLIN, bytes, size);
}

int finish_child(const struct child *child)
{
    // The socket reaches its end when the child does.
    shutdown(child->socket, SHUT_WR);
    for (char ignored; receive_bytes(child, &ignored, 1);) {
    }
    close(child->socket);

    if (monotonic_ns() >= child->deadline) {
        // Not waited for: a process stuck in the kernel would hold us too.
        kill(child->pid, SIGKILL);
        return CHILD_TIMED_OUT;
    }
    int status;
    if (waitpid(child->pid, &status, 0) < 0)
        fail(EXIT_FAILURE, "lost a child process: %s", strerror(errno));
    return status;
}
