#define _GNU_SOURCE
#include "host.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

static int topology_number(const char *root, int cpu, const char *file, int fallback)
{
    char line[64];
    int number;
    read_line(line, sizeof line, "%s/sys/devices/system/cpu/cpu%d/topology/%s", root, cpu, file);
    return sscanf(line, "%d", &number) == 1 && number >= 0 ? number : fallback;
}

void read_clocksource(const char *root, char name[CLOCKSOURCE_SIZE])
{
    read_line(name, CLOCKSOURCE_SIZE, "%s/sys/devices/system/clocksource/clocksource0/current_clocksource", root);
}

bool pin_caller(int cpu)
{
    cpu_set_t mask[MAX_CPUS / CPU_SETSIZE] = {0};
    CPU_SET_S(cpu, sizeof mask, mask);
    return !sched_setaffinity(0, sizeof mask, mask);
}

bool clocksource_is_fragile(const char *name)
{
    return !strcmp(name, "hpet") || !strcmp(name, "acpi_pm");
}

struct host inspect_host(const char *root, const int *allowed_cpus, int count)
{
    struct host host = {.cpus = allocate(count, sizeof *host.cpus), .cpu_count = count};
    for (int index = 0; index < count; index++) {
        int id = allowed_cpus[index];
        // core_id repeats across dies and clusters, so the list of siblings is the safer name for a core.
        host.cpus[index] = (struct cpu){
            .id = id,
            .socket = topology_number(root, id, "physical_package_id", 0),
            .core = topology_number(root, id, "thread_siblings_list", id),
        };
    }
    host.quota_cpus = read_quota_cpus(root);
    read_clocksource(root, host.clocksource);
    return host;
}

struct host inspect_this_host(void)
{
    cpu_set_t mask[MAX_CPUS / CPU_SETSIZE] = {0};
    if (sched_getaffinity(0, sizeof mask, mask))
        fail(EXIT_FAILURE, "cannot tell which CPUs are allowed (at most %d are supported): %s", MAX_CPUS,
             strerror(errno));

    int allowed[MAX_CPUS], count = 0;
    for (int id = 0; id < MAX_CPUS; id++)
        if (CPU_ISSET_S(id, sizeof mask, mask))
            allowed[count++] = id;
    return inspect_host("", allowed, count);
}
