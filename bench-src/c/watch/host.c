// What /sys, /proc and fleetclock's own record say of the host, and the rule for a fallback.
#include "rules.h"
#include "watch.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SYSFS "/sys/devices/system/clocksource/clocksource0/"

static void read_fact(char *target, size_t size, const char *root, const char *path)
{
    char line[TEXT_SIZE];
    read_line(line, sizeof line, "%s%s", root, path);
    copy_printable(target, size, line);
}

static bool is_one_of(const char *word, const char *const *list)
{
    while (*list && strcmp(*list, word))
        list++;
    return *list;
}

static void read_processor(const char *root, char model[TEXT_SIZE], struct host *host)
{
    FILE *file = open_text("%s/proc/cpuinfo", root);
    if (!file)
        return;
    char *line = NULL;
    size_t size = 0;
    // Only the first processor: the kernel samples the frequency of each one that is read.
    while (getline(&line, &size, file) > 0 && !(*model && *line == '\n')) {
        char *value = strchr(line, ':');
        if (value && !*model && (!strncmp(line, "model name", 10) || !strncmp(line, "CPU part", 8)))
            snprintf(model, TEXT_SIZE, "%s", value + 1);
        if (value && !strncmp(line, "flags", 5))
            for (char *flag = strtok(value + 1, " \n"); flag; flag = strtok(NULL, " \n"))
                host->promises_tsc |= is_one_of(flag, PROMISE_TSC);
    }
    free(line);
    fclose(file);
}

// Hosts with the same product and processor are each other's peers.
static void name_hardware(const char *root, const char *model, struct host *host)
{
    char product[NAME_SIZE], both[NAME_SIZE + TEXT_SIZE];
    read_fact(product, sizeof product, root, "/sys/class/dmi/id/product_name");
    snprintf(both, sizeof both, "%s %s", product, model);
    // Line protocol has no way to write a backslash in a tag.
    for (char *slash; (slash = strchr(both, '\\'));)
        *slash = '/';
    copy_printable(host->hardware, sizeof host->hardware, both);
}

// Takes the next word off a command line, without its quotes. NULL at the end.
static char *next_argument(char **rest)
{
    char *from = *rest;
    while (isspace((unsigned char)*from))
        from++;
    if (!*from)
        return NULL;
    char *word = from, *to = from;
    for (bool quoted = false; *from && (quoted || !isspace((unsigned char)*from)); from++)
        if (*from == '"')
            quoted = !quoted;
        else
            *to++ = *from;
    *rest = from + (*from != '\0');
    *to = '\0';
    return word;
}

static void read_command_line(const char *root, struct host *host)
{
    char line[8192], *rest = line;
    read_line(line, sizeof line, "%s/proc/cmdline", root);
    for (char *word; (word = next_argument(&rest)) && strcmp(word, "--");) {
        host->tsc_disabled |= is_one_of(word, DISABLE_TSC);
        if (!strncmp(word, "clocksource=", 12) || !strncmp(word, "clock=", 6)) {
            const char *name = strcmp(word, "clock=pmtmr") ? strchr(word, '=') + 1 : "acpi_pm";
            copy_printable(host->persisted, sizeof host->persisted, name);
            host->persisted_by = "cmdline";
        }
    }
}

// The record of what tune or bake persisted counts before the command line, which may predate it.
static void read_boot_record(const char *root, struct host *host)
{
    FILE *file = open_text("%s" BOOT_RECORD, root);
    if (!file)
        return;
    char part[TEXT_SIZE], name[NAME_SIZE];
    for (bool starts_line = true; fgets(part, sizeof part, file); starts_line = strchr(part, '\n'))
        // One space of indent marks the top level.
        if (starts_line && !strncmp(part, " \"name\": \"", 10) && sscanf(part + 10, "%63[^\"]", name) == 1) {
            copy_printable(host->persisted, sizeof host->persisted, strcmp(name, PICKED_AT_BOOT) ? name : "");
            host->persisted_by = "fleetclock";
        }
    fclose(file);
}

void look_at_host(const char *root, struct host *host)
{
    *host = (struct host){0};
    read_fact(host->boot, sizeof host->boot, root, "/proc/sys/kernel/random/boot_id");
    read_fact(host->current, sizeof host->current, root, SYSFS "current_clocksource");
    read_fact(host->available, sizeof host->available, root, SYSFS "available_clocksource");
    char model[TEXT_SIZE] = "";
    read_processor(root, model, host);
    name_hardware(root, model, host);
    read_command_line(root, host);
    read_boot_record(root, host);
}

// Its place among the sources on offer, or -1.
static int place_of(const struct host *host, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = host->available; (at = strstr(at, name)); at++)
        if ((at == host->available || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return at - host->available;
    return -1;
}

bool has_fallen_back(const struct host *host, const char *cause)
{
    if (is_one_of(host->current, SLOW_SOURCES))
        return true;
    // A source that was given up is hidden, or listed below jiffies.
    int tsc = place_of(host, "tsc"), jiffies = place_of(host, "jiffies");
    bool is_gone = tsc < 0 || (jiffies >= 0 && jiffies < tsc);
    if (!strcmp(host->current, "tsc"))
        return *cause || is_gone;
    bool is_booting = !strcmp(host->current, BOOT_STAND_IN) || place_of(host, BOOT_STAND_IN) >= 0;
    if (!*host->available || is_booting || host->tsc_disabled)
        return false;
    if (*cause)
        return is_one_of(cause, FAULTS);
    // The log has wrapped or is closed. Under Hyper-V, the kernel sets the TSC aside by design.
    bool is_set_aside = tsc < 0 && strstr(host->available, "hyperv_");
    return is_gone && host->promises_tsc && !is_set_aside;
}
