// Writes each output under a temporary name beside its place, and renames them only when all are complete.
//
// Signals wait meanwhile, so an interrupt leaves neither a temporary nor a new object with an old header.
#include "driver/outputs.h"

#include "driver/misuse.h"
#include "driver/provenance.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const Output *output;
    const char *directory, *place; // with symbolic links followed
    const char *temporary;         // NULL until it exists
} File;

typedef LIST(File) Files;

static bool cannot_write(const char *path) {
    return misuse("cannot write `%s`: %s", path, strerror(errno));
}

bool output_is_stdout(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool output_is_stream(const char *path) {
    struct stat status;
    return output_is_stdout(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

// Takes over `file`, which may be the NULL of a failed fopen.
static bool write_and_close(FILE *file, const Output *output) {
    if (!file)
        return cannot_write(output->path);
    bool written = fwrite(output->data, 1, output->size, file) == output->size;
    return (fclose(file) == 0 && written) || cannot_write(output->path);
}

static bool write_stream(const Output *output) {
    return write_and_close(output_is_stdout(output->path) ? stdout : fopen(output->path, "wb"), output);
}

static bool find_place(Arena *arena, File *file) {
    const char *path = file->output->path;
    char resolved[PATH_MAX];
    struct stat status;
    if (stat(path, &status) == 0 ? S_ISDIR(status.st_mode) : *path && path[strlen(path) - 1] == '/') {
        errno = EISDIR;
        return cannot_write(path);
    }
    if (realpath(path, resolved))
        file->place = arena_format(arena, "%s", resolved);
    else if (*path && errno == ENOENT && realpath(dirname(arena_format(arena, "%s", path)), resolved))
        file->place = arena_format(arena, "%s/%s", resolved, basename(arena_format(arena, "%s", path)));
    else
        return cannot_write(path);
    file->directory = dirname(arena_format(arena, "%s", file->place));
    return true;
}

static bool spares_sources(const File *file, const SourceMap *sources) {
    const char *extension = strrchr(file->place, '.');
    bool is_source = extension && strcmp(extension, ".rk") == 0;
    char resolved[PATH_MAX];
    FOR_EACH (source, sources->files)
        is_source |= !(*source)->is_virtual && realpath((*source)->path, resolved) && !strcmp(resolved, file->place);
    return !is_source || misuse("the output `%s` would take the place of a source file", file->output->path);
}

static bool holds_same_kind(const Output *output, int descriptor, size_t size) {
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return cannot_write(output->path);
    Provenance found = provenance_of(data, size);
    munmap(data, size);
    if (found == (output->is_array ? FILE_ARRAY : FILE_COMPILED))
        return true;
    return misuse("the output `%s` would take the place of a file that %s; remove it, or name another output",
                  output->path, output->is_array ? "is not a .npy file" : "rudac did not compile");
}

// An empty file, such as mktemp leaves, has nothing to lose.
static bool spares_others(const File *file) {
    struct stat status;
    if (stat(file->place, &status) != 0 || status.st_size == 0)
        return true;
    int descriptor = open(file->place, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return cannot_write(file->output->path);
    bool is_ours = holds_same_kind(file->output, descriptor, (size_t)status.st_size);
    close(descriptor);
    return is_ours;
}

static bool written_twice(const char *path) {
    return misuse("two outputs would both be written to `%s`", path);
}

static bool add_file(Arena *arena, Files *files, const Output *output, const SourceMap *sources) {
    File file = {.output = output};
    if (!find_place(arena, &file) || !(output->is_source || spares_sources(&file, sources)))
        return false;
    FOR_EACH (other, *files)
        if (strcmp(other->place, file.place) == 0)
            return written_twice(output->path);
    list_push(arena, files, file);
    if (output->is_source)
        return access(file.place, W_OK) == 0 || cannot_write(output->path);
    return spares_others(&file);
}

static bool stage(Arena *arena, File *file) {
    char *temporary = arena_format(arena, "%s/.rudac-XXXXXX", file->directory);
    int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        return cannot_write(file->output->path);
    file->temporary = temporary;
    mode_t mask = umask(0);
    umask(mask);
    struct stat old = {.st_mode = DEFFILEMODE & ~mask};
    if (file->output->is_source)
        stat(file->place, &old);
    fchmod(descriptor, old.st_mode); // mkstemp's is private; a file system with no modes may refuse
    return write_and_close(fdopen(descriptor, "wb"), file->output);
}

static bool replace_files(Arena *arena, Files files) {
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    bool ok = true;
    FOR_EACH (file, files)
        ok = ok && stage(arena, file);
    FOR_EACH (file, files) {
        ok = ok && (rename(file->temporary, file->place) == 0 || cannot_write(file->output->path));
        if (!ok && file->temporary)
            unlink(file->temporary);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return ok;
}

bool outputs_write(Arena *arena, Outputs outputs, const SourceMap *sources) {
    Files files = {0};
    unsigned to_stdout = 0;
    FOR_EACH (output, outputs) {
        if (output_is_stdout(output->path) && to_stdout++)
            return written_twice(output->path);
        if (!output_is_stream(output->path) && !add_file(arena, &files, output, sources))
            return false;
    }
    FOR_EACH (output, outputs)
        if (output_is_stream(output->path) && !write_stream(output))
            return false;
    return replace_files(arena, files);
}
