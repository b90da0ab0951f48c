// Finds our cgroup's folder through /proc/self/cgroup and mountinfo, and reads the CPU quotas from there upwards.
#include "host.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct mount {
    char subtree[PATH_MAX]; // the cgroup that appears at the mount point
    char point[PATH_MAX];
    bool unified;
};

static double tighter(double first, double second)
{
    return first == 0 || (second > 0 && second < first) ? second : first;
}

static double quota_in(const char *folder, bool unified)
{
    char line[64];
    double quota = 0, period = 0;
    if (unified) {
        read_line(line, sizeof line, "%s/cpu.max", folder);
        sscanf(line, "%lf %lf", &quota, &period);
    } else {
        read_line(line, sizeof line, "%s/cpu.cfs_quota_us", folder);
        quota = atof(line);
        read_line(line, sizeof line, "%s/cpu.cfs_period_us", folder);
        period = atof(line);
    }
    return quota > 0 && period > 0 ? quota / period : 0;
}

// mountinfo writes a space or a backslash as three octal digits.
static void unescape(char *text)
{
    char *out = text;
    while (*text) {
        unsigned code;
        bool escaped = *text == '\\' && strspn(text + 1, "01234567") >= 3 && sscanf(text + 1, "%3o", &code) == 1;
        *out++ = escaped ? (char)code : *text;
        text += escaped ? 4 : 1;
    }
    *out = '\0';
}

static bool parse_cpu_mount(const char *line, struct mount *mount)
{
    char type[32], options[256];
    const char *tail = strstr(line, " - ");
    if (!tail || sscanf(tail, " - %31s %*s %255s", type, options) != 2 ||
        sscanf(line, "%*s %*s %*s %4095s %4095s", mount->subtree, mount->point) != 2)
        return false;
    unescape(mount->subtree);
    unescape(mount->point);
    mount->unified = !strcmp(type, "cgroup2");
    return mount->unified || (!strcmp(type, "cgroup") && comma_list_has(options, "cpu"));
}

static void find_own_cgroup(const char *root, bool unified, char path[PATH_MAX])
{
    path[0] = '\0';
    FILE *file = open_text("%s/proc/self/cgroup", root);
    if (!file)
        return;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        if (rest && (unified ? !*controllers : comma_list_has(controllers, "cpu")))
            strcpy(path, strsep(&rest, "\n"));
    }
    fclose(file);
}

static double quota_under(const char *root, const struct mount *mount)
{
    char cgroup[PATH_MAX];
    find_own_cgroup(root, mount->unified, cgroup);

    size_t shared = strcmp(mount->subtree, "/") ? strlen(mount->subtree) : 0;
    if (strncmp(cgroup, mount->subtree, shared) || (cgroup[shared] && cgroup[shared] != '/'))
        return 0;

    char *below = cgroup + shared;
    for (double quota = 0;;) {
        char folder[3 * PATH_MAX];
        snprintf(folder, sizeof folder, "%s%s%s", root, mount->point, below);
        quota = tighter(quota, quota_in(folder, mount->unified));
        char *last_slash = strrchr(below, '/');
        if (!last_slash)
            return quota;
        *last_slash = '\0';
    }
}

double read_quota_cpus(const char *root)
{
    FILE *mounts = open_text("%s/proc/self/mountinfo", root);
    if (!mounts)
        return 0;

    double quota = 0;
    char *line = NULL;
    struct mount mount;
    for (size_t size = 0; getline(&line, &size, mounts) > 0;)
        if (parse_cpu_mount(line, &mount))
            quota = tighter(quota, quota_under(root, &mount));
    free(line);
    fclose(mounts);
    return quota;
}
