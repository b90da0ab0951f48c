// Parts of the studies on made-up input. The argument names a case, which prints nothing if it passes.
#include "events.h"
#include "spans.h"
#include "tails.h"
#include "vvar.h"

#include <math.h>
#include <stdlib.h>

#define CHECK(holds) ((holds) ? (void)0 : fail(EXIT_FAILURE, "line %d: %s", __LINE__, #holds))

static union {
    char bytes[VVAR_BYTES];
    uint32_t words[VVAR_BYTES / 4];
    uint64_t wide[VVAR_BYTES / 8];
} page;

// This kernel's present figures, in another place and order.
static void forge_page(int at, int multiplier, int seconds, int shifted_ns, int64_t error_ns)
{
    struct vvar real;
    CHECK(!open_vvar(&real));
    memset(&page, 0, sizeof page);
    uint32_t sequence;
    do {
        sequence = *real.sequence;
        page.words[at / 4 + 1] = real.mode;
        page.wide[at / 8 + 1] = *(const volatile uint64_t *)(real.sequence + 2);
        page.words[(at + multiplier) / 4] = real.multiplier[0];
        page.words[(at + multiplier) / 4 + 1] = real.multiplier[1];
        page.wide[(at + seconds) / 8] = *real.seconds;
        page.wide[(at + shifted_ns) / 8] = *real.shifted_ns + (error_ns << real.multiplier[1]);
    } while (sequence & 1 || sequence != *real.sequence);
}

// A copy goes stale when NTP changes the multiplier, so it gets a few chances.
static bool is_accepted(int at, int multiplier, int seconds, int shifted_ns, int64_t error_ns)
{
    struct vvar found;
    for (int try = 0; try < 5; try++) {
        forge_page(at, multiplier, seconds, shifted_ns, error_ns);
        if (!find_layout(page.bytes, &found))
            return (const char *)found.sequence == page.bytes + at;
    }
    CHECK(!found.sequence);
    return false;
}

static void known_layouts_are_found_anywhere(void)
{
    CHECK(is_accepted(0, 32, 40, 48, 0));
    CHECK(is_accepted(128, 24, 32, 40, 0));
    CHECK(is_accepted(VVAR_BYTES - 56, 24, 40, 32, 0));
}

static void near_misses_are_refused(void)
{
    CHECK(!is_accepted(128, 24, 32, 40, 5000));
    CHECK(!is_accepted(128, 40, 48, 56, 0));
}

static void junk_neither_crashes_nor_hangs(void)
{
    struct vvar found;
    for (unsigned round = 0, seed = 1; round < 20; round++) {
        // Half the words look like the seconds, and most of the rest like a multiplier and a shift.
        for (size_t word = 0; word < COUNT(page.wide); word++)
            page.wide[word] = rand_r(&seed) % 2 ? (uint64_t)time(NULL) & ~1ULL
                                                : (uint64_t)(rand_r(&seed) % 40) << 32 | (rand_r(&seed) & ~1U);
        CHECK(find_layout(page.bytes, &found));
    }
    forge_page(128, 24, 32, 40, 0);
    page.words[128 / 4] = 1;
    CHECK(find_layout(page.bytes, &found));
}

static void a_change_of_source_ends_the_use_of_the_page(void)
{
    struct vvar found;
    struct fleetclock_timer copy = {0};
    CHECK(is_accepted(128, 24, 32, 40, 0) && !find_layout(page.bytes, &found));
    CHECK(start_on_vvar(&found, &copy).counted);
    page.words[128 / 4 + 1]++;
    struct fleetclock_mark mark = start_on_vvar(&found, &copy);
    CHECK(!mark.counted && llabs(fleetclock_end(&copy, mark).start_ns / SECOND - time(NULL)) < 10);
}

static void spikes_are_told_apart(void)
{
    // 20 ms of batches, 1 us apart, with a tick every 1 ms.
    enum { BATCHES = 20000 };
    static struct tail_batch batches[BATCHES];
    for (int index = 0; index < BATCHES; index++) {
        bool ticked = index % 1000 == 700;
        batches[index] = (struct tail_batch){index * 1000.0, 20 + 30 * TAIL_CALLS + (ticked ? 250 : 0), ticked};
    }
    batches[1700].ns += 4750;
    batches[2690].ns += 5000;
    batches[3200].ns += 90000;

    struct tail tail = sum_up_tail(batches, BATCHES, 20, MILLISECOND);
    CHECK(tail.ticks == 20 && tail.page_updates == 19 && tail.page_update_ns == 250);
    CHECK(tail.tick_interrupts == 2 && tail.tick_interrupt_ns == 5000 && tail.other_interrupts == 1);
    CHECK(tail.percentile_ns[0] == 30 && tail.percentile_ns[2] == 30 && tail.percentile_ns[3] == 280);
    CHECK(fabs(tail.percentile_ns[4] - 5030) < 1 && tail.max_ns == 90030);
    for (int slot = 0; slot < TIMELINE_SLOTS; slot++)
        CHECK(tail.slot_ticked[slot] == (slot % 8 == 4));
    CHECK(tail.timeline_ns[0] == 30 && tail.timeline_ns[4] == 280 && tail.timeline_ns[24] == 90030);
    CHECK(!sum_up_tail(batches, 5000, 20, MILLISECOND).percentile_ns[4] && sum_up_tail(batches, 1, 20, SECOND).max_ns);
}

static void run_steps(uint64_t calls)
{
    run_load(3, 1000 * calls);
}

// The kernel's software clock stands in for the hardware's events, which few guests have.
static void events_are_counted_for_each_call(void)
{
    const struct event task_clock = {1, 1}, unknown = {1, 9999};
    int64_t started = monotonic_ns();
    double ns = events_per_call(task_clock, run_steps, 2000);
    CHECK(ns > 200 && ns * 2000 < monotonic_ns() - started);
    CHECK(events_per_call(unknown, run_steps, 1) < 0);
}

#define CASE(name) {#name, name}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        CASE(known_layouts_are_found_anywhere),
        CASE(near_misses_are_refused),
        CASE(junk_neither_crashes_nor_hangs),
        CASE(a_change_of_source_ends_the_use_of_the_page),
        CASE(spikes_are_told_apart),
        CASE(events_are_counted_for_each_call),
    };
    for (size_t index = 0; argc == 2 && index < COUNT(cases); index++)
        if (!strcmp(cases[index].name, argv[1]))
            return cases[index].run(), EXIT_SUCCESS;
    return EXIT_USAGE;
}
