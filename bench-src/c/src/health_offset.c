// A reading taken on another CPU lies in time between the question and the answer, and that bounds the offset.
#include "fleetclock/span.h"
#include "health.h"

#include <pthread.h>

#define ENOUGH_EXCHANGES 2000
#define ENOUGH_MOVES 50
#define SPINS_PER_LOOK 4096
#define TWO_TICKS_NS (20 * MILLISECOND)
#define PARTNER_STACK_BYTES (256 * 1024)

enum turn { ASKER, PARTNER, OVER, UNREACHABLE };

struct __attribute__((aligned(128))) line {
    enum turn turn;
    int64_t answer;
    counter_reader read;
    int cpu;
    int64_t deadline;
};

static bool has_passed(int64_t deadline)
{
    // The fine clock may be slow to read, so it is asked only near the end.
    return fleetclock_clock_(CLOCK_MONOTONIC_COARSE) + TWO_TICKS_NS > deadline &&
           fleetclock_clock_(CLOCK_MONOTONIC) > deadline;
}

static void narrow(struct offset *offset, int64_t asked, int64_t answer, int64_t answered, struct steps *steps)
{
    if (!offset->exchanges || answer - answered > offset->low)
        offset->low = answer - answered;
    if (!offset->exchanges || answer - asked < offset->high)
        offset->high = answer - asked;
    offset->exchanges++;
    note_step(steps, asked, answer);
    note_step(steps, answer, answered);
}

static void *answer_questions(void *argument)
{
    struct line *line = argument;
    bool pinned = pin_caller(line->cpu);
    enum turn turn;
    for (unsigned spins = 1; (turn = __atomic_load_n(&line->turn, __ATOMIC_ACQUIRE)) != OVER; spins++) {
        // The asker may be kept off its CPU for much longer.
        if (spins % SPINS_PER_LOOK == 0 && has_passed(line->deadline))
            break;
        if (turn != PARTNER)
            continue;
        line->answer = line->read();
        __atomic_compare_exchange_n(&line->turn, &turn, pinned ? ASKER : UNREACHABLE, false, __ATOMIC_RELEASE,
                                    __ATOMIC_RELAXED);
    }
    return NULL;
}

static bool ask(struct line *line, int64_t deadline)
{
    __atomic_store_n(&line->turn, PARTNER, __ATOMIC_RELEASE);
    enum turn turn;
    for (unsigned spins = 1; (turn = __atomic_load_n(&line->turn, __ATOMIC_ACQUIRE)) == PARTNER; spins++)
        if (spins % SPINS_PER_LOOK == 0 && has_passed(deadline))
            return false;
    return turn == ASKER;
}

static struct offset exchange(counter_reader read, int home, int other, int64_t close_ticks, int64_t deadline,
                              struct steps *steps)
{
    struct offset offset = {0};
    struct line line = {.turn = ASKER, .read = read, .cpu = other, .deadline = deadline};
    pthread_t partner;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PARTNER_STACK_BYTES);
    // Born on its own CPU, since on ours it would wait for us to stop spinning.
    bool started = pin_caller(other) && !pthread_create(&partner, &attributes, answer_questions, &line);
    pthread_attr_destroy(&attributes);
    bool at_home = pin_caller(home);
    if (!started)
        return offset;

    // On a busy host the bounds close only when both threads happen to run at once.
    while (at_home && (offset.exchanges < ENOUGH_EXCHANGES || offset.high - offset.low > close_ticks)) {
        int64_t asked = read();
        if (!ask(&line, deadline))
            break;
        int64_t answered = read();
        narrow(&offset, asked, line.answer, answered, steps);
        if (has_passed(deadline))
            break;
    }
    __atomic_store_n(&line.turn, OVER, __ATOMIC_RELEASE);
    pthread_join(partner, NULL);
    return offset;
}

static struct offset commute(counter_reader read, int home, int other, int64_t deadline, struct steps *steps)
{
    struct offset offset = {0};
    while (offset.exchanges < ENOUGH_MOVES && !has_passed(deadline)) {
        int64_t asked = read();
        if (!pin_caller(other))
            break;
        int64_t answer = read();
        if (!pin_caller(home))
            break;
        narrow(&offset, asked, answer, read(), steps);
    }
    return offset;
}

struct offset measure_offset(counter_reader read, int home, int other, bool alone, int64_t close_ticks,
                             int64_t deadline, struct steps *steps)
{
    return alone ? commute(read, home, other, deadline, steps)
                 : exchange(read, home, other, close_ticks, deadline, steps);
}
