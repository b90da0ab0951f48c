// Files that are never seen half written, text that is safe inside them, and lists of words.
#define _GNU_SOURCE
#include "watch.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool replace_file(const char *folder, const char *name, const char *text)
{
    char path[PATH_MAX], staged[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    // Hidden, and with an ending that no collector reads.
    snprintf(staged, sizeof staged, "%s/.%s.new-XXXXXX", folder, name);
    int descriptor = mkstemp(staged);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!file)
        return false;
    bool done = fputs(text, file) >= 0 && !fflush(file) && !fchmod(descriptor, 0644) && !fsync(descriptor) &&
                !rename(staged, path);
    int cause = errno;
    fclose(file);
    if (!done)
        unlink(staged);
    errno = cause;
    return done;
}

void remove_staged_copies(const char *folder, const char *name)
{
    char *pattern;
    size_t size;
    FILE *out = open_buffer(&pattern, &size);
    print_escaped(out, folder, "\\*?[");
    fprintf(out, "/.%s.new-??????", name);
    fclose(out);
    glob_t found;
    if (!glob(pattern, 0, NULL, &found)) {
        for (size_t index = 0; index < found.gl_pathc; index++)
            unlink(found.gl_pathv[index]);
        globfree(&found);
    }
    free(pattern);
}

FILE *open_buffer(char **text, size_t *size)
{
    FILE *out = open_memstream(text, size);
    if (!out)
        fail(EXIT_FAILURE, "out of memory");
    return out;
}

// One line of ASCII, with single spaces between its words: firmware may put any byte into a product's name.
void copy_printable(char *target, size_t size, const char *text)
{
    size_t length = 0;
    for (; *text && length + 1 < size; text++) {
        unsigned char byte = *text;
        if (byte > ' ')
            target[length++] = byte < 127 ? byte : '?';
        else if (length && target[length - 1] != ' ')
            target[length++] = ' ';
    }
    target[length - (length && target[length - 1] == ' ')] = '\0';
}

void print_escaped(FILE *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            fputc('\\', out);
        fputc(*text, out);
    }
}

bool is_one_of(const char *word, const char *const *list)
{
    while (*list && strcmp(*list, word))
        list++;
    return *list;
}

int place_of(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = list; length && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return at - list;
    return -1;
}

bool has_word(const char *list, const char *word)
{
    return place_of(list, word) >= 0;
}
