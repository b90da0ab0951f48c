// The parent sends one team at a time over a socket, and the round's process answers with that team's turns.
#include "rounds.h"

#include "child.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

static void send_turn(const struct turn *turn, const float *ns_per_call, void *parent)
{
    if (!send_bytes(parent, turn, sizeof *turn) ||
        !send_bytes(parent, ns_per_call, turn->batch_count * sizeof *ns_per_call))
        _exit(EXIT_FAILURE);
}

void serve_round(bool executed)
{
    // The parent keeps the time limit.
    struct child parent = {.socket = STDIN_FILENO, .deadline = INT64_MAX};
    if (!send_bytes(&parent, &executed, sizeof executed))
        fail(EXIT_USAGE, ROUND_ARGUMENT " is for the program's own use; see --help");

    bool prepared[MAX_BENCHMARKS] = {false};
    for (struct team team; receive_bytes(&parent, &team, sizeof team);) {
        for (const int *index = team.benchmarks; index < team.benchmarks + team.benchmark_count; index++) {
            const struct benchmark *benchmark = catalog_at(*index);
            const char *problem = benchmark->prepare && !prepared[*index] ? benchmark->prepare() : NULL;
            if (problem)
                fail(EXIT_FAILURE, "%s stopped working during the run: %s", benchmark->name, problem);
            prepared[*index] = true;
        }
        run_team(&team, getpid(), send_turn, &parent);
    }
    _exit(EXIT_SUCCESS);
}

// A new image has a new address layout, which moves figures more than anything inside one process does.
static void become_round(int socket)
{
    dup2(socket, STDIN_FILENO);
    // AT_BASE is 0 when we were started as an argument of the dynamic loader, and /proc/self/exe is then the loader.
    if (getauxval(AT_BASE))
        execl("/proc/self/exe", "fleetclock-bench", ROUND_ARGUMENT, (char *)NULL);
    serve_round(false);
}

static bool receive_turn(const struct child *child, struct rounds *rounds, struct row *rows, struct series *this_round)
{
    struct turn turn;
    if (!receive_bytes(child, &turn, sizeof turn))
        return false;
    float *batches = allocate(turn.batch_count, sizeof *batches);
    bool complete = receive_bytes(child, batches, turn.batch_count * sizeof *batches);

    struct row *row = &rows[turn.position];
    for (int batch = 0; batch < turn.batch_count; batch++) {
        series_add(&row->batches, batches[batch]);
        series_add(&this_round[turn.position], batches[batch]);
    }
    series_add(&row->rates, turn.calls_per_second);
    add_usage(&row->usage, turn.usage);
    rounds->pinned &= turn.pinned;
    free(batches);
    return complete;
}

static bool collect_team(const struct child *child, const struct team *team, struct rounds *rounds, struct row *rows)
{
    struct series this_round[MAX_BENCHMARKS] = {{0}};
    bool complete = send_bytes(child, team, sizeof *team);
    for (int turn = 0; complete && turn < team->passes * team->benchmark_count; turn++)
        complete = receive_turn(child, rounds, rows, this_round);

    for (int position = 0; position < team->benchmark_count; position++) {
        if (complete)
            series_add(&rows[position].round_medians, quantile(&this_round[position], 0.5));
        series_free(&this_round[position]);
    }
    return complete;
}

void run_round(const struct plan *plan, struct rounds *rounds)
{
    int64_t limit_ns = 30 * SECOND + 10 * plan->expected_ns / plan->rounds;
    struct child child = start_child(limit_ns);
    if (!child.pid)
        become_round(child.socket);

    bool executed = false, complete = receive_bytes(&child, &executed, sizeof executed);
    struct row *rows = rounds->rows;
    for (const struct team *team = plan->teams; complete && team < plan->teams + plan->team_count; team++) {
        complete = collect_team(&child, team, rounds, rows);
        rows += team->benchmark_count;
    }

    int status = finish_child(&child);
    if (status == CHILD_TIMED_OUT)
        fail(EXIT_FAILURE, "a measuring process was stopped after %d s; the host may be overloaded",
             (int)(limit_ns / SECOND));
    if (WIFSIGNALED(status))
        fail(EXIT_FAILURE, "a measuring process was ended by signal %d (%s)", WTERMSIG(status),
             strsignal(WTERMSIG(status)));
    if (status || !complete)
        fail(EXIT_FAILURE, "a measuring process failed");
    rounds->executed &= executed;
    rounds->completed++;
}

struct rounds prepare_rounds(const struct plan *plan)
{
    struct rounds rounds = {.pinned = true, .executed = true};
    for (const struct team *team = plan->teams; team < plan->teams + plan->team_count; team++) {
        rounds.rows = reallocate(rounds.rows, rounds.row_count + team->benchmark_count, sizeof *rounds.rows);
        for (int position = 0; position < team->benchmark_count; position++)
            rounds.rows[rounds.row_count++] = (struct row){.team = team, .benchmark = team->benchmarks[position]};
    }
    return rounds;
}

void free_rounds(struct rounds *rounds)
{
    for (struct row *row = rounds->rows; row < rounds->rows + rounds->row_count; row++) {
        series_free(&row->batches);
        series_free(&row->round_medians);
        series_free(&row->rates);
    }
    free(rounds->rows);
}
