// What /sys, /proc and fleetclock's own record say of the host, and the rule for a fallback.
#define _GNU_SOURCE
#include "rules.h"
#include "watch.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSFS "/sys/devices/system/clocksource/clocksource0/"

static void read_fact(char *target, size_t size, const char *root, const char *path)
{
    char line[TEXT_SIZE];
    read_line(line, sizeof line, "%s%s", root, path);
    copy_printable(target, size, line);
}

static bool exists(const char *root, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", root, name);
    return !access(path, F_OK);
}

static void add_word(char *list, size_t size, const char *word)
{
    size_t used = strlen(list);
    if (!has_word(list, word))
        snprintf(list + used, size - used, "%s%s", used ? " " : "", word);
}

static void read_processor(const char *root, struct host *host)
{
    FILE *file = open_text("%s/proc/cpuinfo", root);
    if (!file)
        return;
    char *line = NULL;
    size_t size = 0;
    // Only the first processor: the kernel samples the frequency of each one that is read.
    while (getline(&line, &size, file) > 0 && !(*host->model && *line == '\n')) {
        char *value = strchr(line, ':');
        if (value && !*host->model && (!strncmp(line, "model name", 10) || !strncmp(line, "CPU part", 8)))
            copy_printable(host->model, sizeof host->model, value + 1);
        if (value && !strncmp(line, "flags", 5))
            for (char *flag = strtok(value + 1, " \n"); flag; flag = strtok(NULL, " \n"))
                if (strstr(flag, "tsc") || !strcmp(flag, "hypervisor"))
                    add_word(host->flags, sizeof host->flags, flag);
    }
    free(line);
    fclose(file);
}

// As facts/host.py tells them.
static void name_makers(const char *root, const char *product, struct host *host)
{
    char vendor[NAME_SIZE], firmware[NAME_SIZE], xen_id[NAME_SIZE];
    read_fact(vendor, sizeof vendor, root, "/sys/class/dmi/id/sys_vendor");
    read_fact(firmware, sizeof firmware, root, "/sys/class/dmi/id/bios_version");
    read_fact(xen_id, sizeof xen_id, root, "/sys/hypervisor/uuid");
    bool is_xen_on_ec2 = !strncasecmp(xen_id, "ec2", 3) && strcmp(vendor, "Xen");
    if (!strcmp(vendor, "Amazon EC2") || strcasestr(firmware, "amazon") || is_xen_on_ec2)
        strcpy(host->makers, "aws");
    else if (!strcmp(product, "Google Compute Engine"))
        strcpy(host->makers, "gcp");
    else if ((strcasestr(vendor, "vmware") || strcasestr(product, "vmware")) && !has_word(host->available, "kvm-clock"))
        strcpy(host->makers, "vmware");
}

static bool is_in_container(const char *root)
{
    char path[PATH_MAX], namespace[NAME_SIZE] = "";
    snprintf(path, sizeof path, "%s/proc/self/ns/pid", root);
    bool has_own_pids = readlink(path, namespace, sizeof namespace - 1) > 0 && strcmp(namespace, INITIAL_PID_NAMESPACE);
    return has_own_pids || exists(root, "/run/systemd/container");
}

// Hosts with the same product and processor are each other's peers.
static void name_hardware(const char *product, struct host *host)
{
    char both[NAME_SIZE + TEXT_SIZE];
    snprintf(both, sizeof both, "%s %s", product, host->model);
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
        for (size_t row = 0; row < COUNT(ARGUMENTS); row++)
            if (!strcmp(word, ARGUMENTS[row].word))
                add_word(host->arguments, sizeof host->arguments, word);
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

static bool runs_persisted(const struct host *host)
{
    return *host->current && !strcmp(host->current, host->persisted);
}

void look_at_host(const char *root, const struct state *earlier, struct host *host)
{
    *host = (struct host){0};
    read_fact(host->boot, sizeof host->boot, root, "/proc/sys/kernel/random/boot_id");
    read_fact(host->current, sizeof host->current, root, SYSFS "current_clocksource");
    read_fact(host->available, sizeof host->available, root, SYSFS "available_clocksource");
    // Once a boot, since some kernels interrupt every busy CPU, isolated or not, when /proc/cpuinfo is opened.
    if (*earlier->model && !strcmp(earlier->boot, host->boot)) {
        strcpy(host->model, earlier->model);
        strcpy(host->flags, earlier->flags);
    } else {
        read_processor(root, host);
    }
    char product[NAME_SIZE];
    read_fact(product, sizeof product, root, "/sys/class/dmi/id/product_name");
    name_hardware(product, host);
    name_makers(root, product, host);
    host->in_container = is_in_container(root);
    read_command_line(root, host);
    if (runs_persisted(host))
        host->chosen_by = BY_COMMAND_LINE;
    read_boot_record(root, host);
    if (runs_persisted(host))
        host->chosen_by = exists(root, BOOT_UNIT) ? BY_UNIT : BY_COMMAND_LINE;
}

static bool has_any_word(const char *list, const char *const *words)
{
    while (*words && !has_word(list, *words))
        words++;
    return *words;
}

const char *why_tsc_is_lost(const struct host *host, const char *cause)
{
    const char *listed = host->available;
    // A source that was given up is hidden, or listed below jiffies.
    int tsc = place_of(listed, "tsc"), jiffies = place_of(listed, "jiffies");
    bool is_gone = tsc < 0 || (jiffies >= 0 && jiffies < tsc);
    if (!strcmp(host->current, "tsc"))
        return *cause ? cause : is_gone ? "unknown" : NULL;
    if (!*listed || !strcmp(host->current, BOOT_STAND_IN) || has_word(listed, BOOT_STAND_IN))
        return NULL;
    if (has_any_word(host->arguments, DISABLE_TSC))
        return has_word(listed, "arch_sys_counter") ? NULL : "argument";
    if (*cause)
        return cause;
    // The log has wrapped or is closed.
    if (tsc >= 0)
        return is_gone ? "unknown" : NULL;
    // Under Hyper-V, the kernel sets the TSC aside by design.
    if (strstr(listed, "hyperv_"))
        return "hyperv";
    bool is_x86 = has_word(host->flags, "tsc") || has_word(listed, "hpet") || has_word(listed, "acpi_pm");
    return is_x86 ? "unknown" : NULL;
}

bool was_lost_to_fault(const struct host *host, const char *why)
{
    if (why && !strcmp(why, "unknown"))
        return has_any_word(host->flags, PROMISE_TSC);
    return why && is_one_of(why, FAULTS);
}

bool has_fallen_back(const struct host *host, const char *cause)
{
    const char *why = why_tsc_is_lost(host, cause);
    bool runs_on_lost_tsc = why && !strcmp(host->current, "tsc");
    return is_one_of(host->current, SLOW_SOURCES) || runs_on_lost_tsc || was_lost_to_fault(host, why);
}
