// Runs another program as a filter. Its three streams are files in memory, so nothing can block or be left behind.
#include "backend/tool.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAMS = 3, ERROR_TEXT_BYTES = 128 };

// These give 0 or an error number.
static int write_all(int file, Bytes bytes) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = pwrite(file, bytes.data + done, bytes.size - done, (off_t)done);
        if (written < 0)
            return errno;
        done += (size_t)written;
    }
    return 0;
}

static int read_all(Arena *arena, int file, Bytes *out) {
    struct stat status;
    if (fstat(file, &status) != 0)
        return errno;
    size_t size = (size_t)status.st_size;
    char *data = arena_alloc(arena, size + 1);
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file, data + done, size - done, (off_t)done);
        if (count <= 0)
            return count < 0 ? errno : EIO;
        done += (size_t)count;
    }
    *out = (Bytes){data, size};
    return 0;
}

static int spawn_and_wait(const char *const *argv, const int *files, int *status) {
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    for (int i = 0; i < STREAMS && !error; i++)
        error = posix_spawn_file_actions_adddup2(&actions, files[i], i);
    pid_t child = 0;
    if (!error)
        error = posix_spawnp(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!error && waitpid(child, status, 0) < 0)
        error = errno == EINTR ? 0 : errno;
    return error;
}

static const char *run_for(Arena *arena, const char *const *argv, Bytes input, int stream, Bytes *output) {
    int files[STREAMS];
    int error = 0;
    for (int i = 0; i < STREAMS; i++) {
        files[i] = memfd_create("rudac", MFD_CLOEXEC);
        error = files[i] < 0 ? errno : error;
    }
    int status = 0;
    error = error ? error : write_all(files[STDIN_FILENO], input);
    error = error ? error : spawn_and_wait(argv, files, &status);
    error = error ? error : read_all(arena, files[status == 0 ? stream : STDERR_FILENO], output);
    for (int i = 0; i < STREAMS; i++) {
        if (files[i] >= 0)
            close(files[i]);
    }
    char text[ERROR_TEXT_BYTES];
    if (error)
        return arena_format(arena, "cannot run %s: %s", argv[0], strerror_r(error, text, sizeof text));
    return status == 0 ? NULL : arena_format(arena, "%s failed: %s", argv[0], output->data);
}

const char *tool_run(Arena *arena, const char *const *argv, Bytes input, Bytes *output) {
    return run_for(arena, argv, input, STDOUT_FILENO, output);
}

const char *tool_run_for_log(Arena *arena, const char *const *argv, Bytes input, Bytes *log) {
    return run_for(arena, argv, input, STDERR_FILENO, log);
}

const char *tool_prefix_path(Arena *arena, const char *path) {
    char executable[PATH_MAX];
    if (!realpath("/proc/self/exe", executable))
        return NULL;
    return arena_format(arena, "%s/%s", dirname(dirname(executable)), path);
}

const char *tool_link(Arena *arena, const char *option, Bytes object, Bytes *library) {
    const char *linker = tool_prefix_path(arena, "libexec/ruda/ld.lld");
    if (!linker)
        return "cannot find the linker, since /proc/self/exe cannot be read";
    const char *const argv[] = {linker, "-shared", "--threads=1", "/dev/stdin", "-o", "-", option, NULL};
    return tool_run(arena, argv, object, library);
}
