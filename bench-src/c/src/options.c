#include "options.h"

#include "census.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: fleetclock-bench [OPTION]...\n"
    "Measure what reading the time costs on this host. Needs no root and changes nothing.\n"
    "\n"
    "  --profile NAME    smoke (about 1 s), default (5 to 18 s by CPU count) or full (about 1 min)\n"
    "  --max-workers N   load at most N CPUs at once; 1 suits a host in service\n"
    "                    (default: all that affinity and quota allow, but 4 on hpet and acpi_pm)\n"
    "  --only A,B        measure only these benchmarks\n"
    "  --counter         only check the health of the CPU's counter\n"
    "  --census SECONDS  only count the time system calls of each process, as root, and print JSON\n"
    "  --json            print JSON in place of the table\n"
    "  --list            print the names of the benchmarks\n"
    "  --help            print this text\n"
    "\n"
    "Exit status: 0 measured, 1 could not measure, 2 bad usage.\n";

static const struct profile *parse_profile(const char *name)
{
    const struct profile *profile = find_profile(name);
    if (!profile)
        fail(EXIT_USAGE, "no profile is named '%s'; use smoke, default or full", name);
    return profile;
}

static int parse_max_workers(const char *text)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 1)
        fail(EXIT_USAGE, "--max-workers needs a whole number of 1 or more, not '%s'", text);
    return count > MAX_CPUS ? MAX_CPUS : (int)count;
}

static int parse_census_seconds(const char *text)
{
    char *end;
    long seconds = strtol(text, &end, 10);
    if (*end || seconds < 1 || seconds > MAX_CENSUS_SECONDS)
        fail(EXIT_USAGE, "--census needs a whole number of seconds from 1 to %d, not '%s'", MAX_CENSUS_SECONDS, text);
    return seconds;
}

static void select_benchmarks(char *names, bool selected[MAX_BENCHMARKS])
{
    char *name = strtok(names, ", ");
    if (!name)
        fail(EXIT_USAGE, "--only needs at least one name; --list prints them");
    for (; name; name = strtok(NULL, ", ")) {
        int index = catalog_find(name);
        if (index < 0)
            fail(EXIT_USAGE, "no benchmark is named '%s'; --list prints the names", name);
        selected[index] = true;
    }
}

struct options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"profile", required_argument, NULL, 'p'},
        {"max-workers", required_argument, NULL, 'w'},
        {"only", required_argument, NULL, 'o'},
        {"counter", no_argument, NULL, 'c'},
        {"json", no_argument, NULL, 'j'},
        {"list", no_argument, NULL, 'l'},
        {"help", no_argument, NULL, 'h'},
        {"census", required_argument, NULL, 's'},
        {NULL, 0, NULL, 0},
    };
    struct options options = {.profile = find_profile("default")};

    for (int flag, at = optind; (flag = getopt_long(argc, argv, "+:h", known, NULL)) != -1; at = optind) {
        switch (flag) {
        case 'p':
            options.profile = parse_profile(optarg);
            break;
        case 'w':
            options.max_workers = parse_max_workers(optarg);
            break;
        case 'o':
            select_benchmarks(optarg, options.selected);
            options.narrowed = true;
            break;
        case 'c':
            options.counter_only = true;
            break;
        case 's':
            options.census_seconds = parse_census_seconds(optarg);
            break;
        case 'j':
            options.json = true;
            break;
        case 'l':
            for (int index = 0; index < catalog_size(); index++)
                puts(catalog_at(index)->name);
            exit(EXIT_SUCCESS);
        case 'h':
            fputs(help, stdout);
            exit(EXIT_SUCCESS);
        case ':':
            fail(EXIT_USAGE, "%s needs a value; see --help", argv[at]);
        default:
            fail(EXIT_USAGE, "unknown option '%s'; see --help", argv[at]);
        }
    }
    if (optind < argc)
        fail(EXIT_USAGE, "unexpected argument '%s'; see --help", argv[optind]);
    if (options.counter_only && options.narrowed)
        fail(EXIT_USAGE, "--counter measures no benchmark; leave out either it or --only");
    if (options.census_seconds && (options.counter_only || options.narrowed))
        fail(EXIT_USAGE, "--census does nothing else; leave out --counter and --only");
    for (int index = 0; !options.narrowed && index < catalog_size(); index++)
        options.selected[index] = !(catalog_at(index)->traits & CACHED) || options.profile == find_profile("full");
    return options;
}
