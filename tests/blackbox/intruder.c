/* Preloaded into the frontend, this plays code that has taken it over: it tries to open each path in TARGETS
 * (separated by colons) as the program loads, and again on the thread that accepts a connection. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void try_targets(const char *when) {
    char *targets = strdup(getenv("TARGETS")), *rest = targets, *path;
    while ((path = strsep(&rest, ":"))) {
        int file = open(path, O_RDONLY);
        dprintf(STDERR_FILENO, "%s %s %s\n", when, file >= 0 ? "opened" : errno == EACCES ? "denied" : "failed", path);
        if (file >= 0) close(file);
    }
    free(targets);
}

__attribute__((constructor)) static void on_load(void) {
    try_targets("loading");
}

int accept4(int socket, void *address, void *length, int flags) {
    try_targets("serving");
    return syscall(SYS_accept4, socket, address, length, flags);
}
