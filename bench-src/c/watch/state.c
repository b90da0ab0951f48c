// What one check leaves for the next, as lines of a name and a value. Unknown names are passed over.
#include "watch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
#define TEXT(name) {#name, offsetof(struct state, name), sizeof ((struct state *)0)->name}
#define NUMBER(name) {#name, offsetof(struct state, name), 0}

static const struct field {
    const char *name;
    size_t offset, text_size;
} FIELDS[] = {
    TEXT(boot), TEXT(current), TEXT(available),
    NUMBER(checked.wall), NUMBER(checked.since_boot), NUMBER(checked.awake),
    NUMBER(log_was_read), NUMBER(succeeded_at),
    TEXT(changed_from), TEXT(change_reason), NUMBER(changed_at),
    TEXT(verdict), TEXT(cause), NUMBER(lost_at),
    NUMBER(steps), NUMBER(stepped_at), NUMBER(step_ns),
    NUMBER(suspends), NUMBER(resumed_at), NUMBER(suspend_ns),
    TEXT(model), TEXT(flags),
    NUMBER(retries), NUMBER(skips), NUMBER(counted_to),
    NUMBER(cpu_turn), NUMBER(cpu_offset_ns),
};
// clang-format on
// The first release wrote only these.
enum { REQUIRED_FIELDS = 20 };

void load_state(const char *folder, struct state *state)
{
    *state = (struct state){0};
    FILE *file = open_text("%s/state", folder);
    if (!file)
        return;
    size_t found = 0;
    for (char line[NAME_SIZE + TEXT_SIZE]; fgets(line, sizeof line, file);) {
        char *value = strchr(line, ' ');
        if (!value || !strchr(value, '\n'))
            continue;
        *value++ = '\0';
        for (const struct field *field = FIELDS; field < FIELDS + COUNT(FIELDS); field++) {
            if (strcmp(field->name, line))
                continue;
            found += field < FIELDS + REQUIRED_FIELDS;
            if (field->text_size)
                copy_printable((char *)state + field->offset, field->text_size, value);
            else
                *(int64_t *)((char *)state + field->offset) = strtoll(value, NULL, 10);
        }
    }
    fclose(file);
    // Half a state would show changes that never were.
    if (found != REQUIRED_FIELDS)
        *state = (struct state){0};
}

bool save_state(const char *folder, const struct state *state)
{
    char *text;
    size_t size;
    FILE *out = open_buffer(&text, &size);
    for (const struct field *field = FIELDS; field < FIELDS + COUNT(FIELDS); field++) {
        const char *value = (const char *)state + field->offset;
        if (field->text_size)
            fprintf(out, "%s %s\n", field->name, value);
        else
            fprintf(out, "%s %" PRId64 "\n", field->name, *(const int64_t *)value);
    }
    fclose(out);
    bool saved = replace_file(folder, "state", text);
    free(text);
    return saved;
}
