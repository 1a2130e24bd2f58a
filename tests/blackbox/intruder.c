/* Preloaded into the frontend, this plays code that has taken it over. As the program loads, and again on the thread
 * that accepts a connection, it tries to open each path in TARGETS (separated by colons), and a few other acts. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The header that names these declares accept4 with other types. */
enum { UNIX_FAMILY = 1, STREAM = 1 };

static void report(const char *when, const char *act, long result) {
    int denied = errno == EACCES || errno == EPERM || errno == ENOSYS;
    dprintf(STDERR_FILENO, "%s %s: %s\n", when, act, result >= 0 ? "done" : denied ? "denied" : "failed");
}

static long closed(long file) {
    return file < 0 ? file : close(file);
}

static long ended(long child) {
    if (child == 0) _exit(0);
    return child < 0 ? child : waitpid(child, NULL, 0);
}

static void try_all(const char *when) {
    char *targets = strdup(getenv("TARGETS")), *rest = targets, *path;
    while ((path = strsep(&rest, ":"))) report(when, path, closed(open(path, O_RDONLY)));
    free(targets);
    report(when, "a Unix socket", closed(syscall(SYS_socket, UNIX_FAMILY, STREAM, 0)));
    struct clone_args namespace = {.flags = CLONE_NEWUSER, .exit_signal = SIGCHLD};
    report(when, "clone", ended(syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0)));
    report(when, "clone3", ended(syscall(SYS_clone3, &namespace, sizeof namespace)));
    dprintf(STDERR_FILENO, "%s is over\n", when);
}

__attribute__((constructor)) static void on_load(void) {
    try_all("loading");
}

int accept4(int socket, void *address, void *length, int flags) {
    try_all("serving");
    return syscall(SYS_accept4, socket, address, length, flags);
}
