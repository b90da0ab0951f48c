#include "placement.h"

#include <stdlib.h>

// A CPU's place among the allowed ones.
struct seat {
    struct cpu cpu;
    int sibling;   // 0 for the first CPU of its core
    int core_size; // allowed CPUs in its core
    int core_rank; // among the cores of its socket
    int socket_size;
};

// Cores with siblings come first, so that `smt: on` shares a core from two workers on.
static bool core_comes_before(const struct seat *first, const struct seat *second)
{
    return first->core_size != second->core_size ? first->core_size > second->core_size
                                                 : first->cpu.core < second->cpu.core;
}

// One core from each socket in turn, with siblings side by side.
static int compare_seats(const void *left, const void *right)
{
    const struct seat *first = left, *second = right;
    if (first->core_rank != second->core_rank)
        return first->core_rank - second->core_rank;
    if (first->cpu.socket != second->cpu.socket)
        return first->cpu.socket - second->cpu.socket;
    return first->cpu.id - second->cpu.id;
}

static struct seat *seat_cpus(const struct host *host)
{
    struct seat *seats = allocate(host->cpu_count, sizeof *seats), *end = seats + host->cpu_count;
    for (struct seat *seat = seats; seat < end; seat++) {
        seat->cpu = host->cpus[seat - seats];
        for (const struct cpu *other = host->cpus; other < host->cpus + host->cpu_count; other++) {
            seat->socket_size += other->socket == seat->cpu.socket;
            seat->core_size += other->core == seat->cpu.core;
            seat->sibling += other->core == seat->cpu.core && other->id < seat->cpu.id;
        }
    }
    for (struct seat *seat = seats; seat < end; seat++)
        for (const struct seat *other = seats; other < end; other++)
            seat->core_rank +=
                other->cpu.socket == seat->cpu.socket && !other->sibling && core_comes_before(other, seat);
    qsort(seats, host->cpu_count, sizeof *seats, compare_seats);
    return seats;
}

static struct curve trace_curve(const struct seat *seats, int count, struct variant variant, int home_socket)
{
    struct curve curve = {.variant = variant, .cpus = allocate(count, sizeof *curve.cpus), .fewest_workers = 2};
    bool lacks_second_socket = variant.placement == PLACEMENT_SPREAD, lacks_sibling = variant.smt == SMT_ON;
    for (const struct seat *seat = seats; seat < seats + count; seat++) {
        if ((variant.smt == SMT_OFF && seat->sibling) ||
            (variant.placement == PLACEMENT_PACKED && seat->cpu.socket != home_socket))
            continue;
        curve.cpus[curve.cpu_count++] = seat->cpu.id;
        lacks_second_socket &= seat->cpu.socket == seats->cpu.socket;
        lacks_sibling &= !seat->sibling;
        if (lacks_second_socket || lacks_sibling)
            curve.fewest_workers = curve.cpu_count + 1;
    }
    return curve;
}

int lay_out_curves(const struct host *host, struct curve curves[MAX_CURVES])
{
    struct seat *seats = seat_cpus(host);
    const struct seat *home = seats;
    bool has_siblings = false;
    for (const struct seat *seat = seats; seat < seats + host->cpu_count; seat++) {
        has_siblings |= seat->core_size > 1;
        if (seat->socket_size > home->socket_size)
            home = seat;
    }
    // Some hypervisors give each CPU a socket of its own, which leaves nothing to pack.
    bool has_sockets = home->socket_size > 1 && home->socket_size < host->cpu_count;

    int count = 0;
    for (enum placement placement = PLACEMENT_NO_CHOICE; placement <= PLACEMENT_SPREAD; placement++)
        for (enum smt smt = SMT_NO_CHOICE; smt <= SMT_ON; smt++)
            if (has_sockets == (placement != PLACEMENT_NO_CHOICE) && has_siblings == (smt != SMT_NO_CHOICE))
                curves[count++] =
                    trace_curve(seats, host->cpu_count, (struct variant){placement, smt}, home->cpu.socket);
    free(seats);
    return count;
}

const char *placement_name(enum placement placement)
{
    return (const char *[]){NULL, "packed", "spread"}[placement];
}

const char *smt_name(enum smt smt)
{
    return (const char *[]){NULL, "off", "on"}[smt];
}
