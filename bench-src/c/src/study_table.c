#include "results.h"

static void print_span(const struct measurement *measurement, bool is_first)
{
    const struct study *study = &measurement->study;
    if (is_first) {
        printf("\n%-30s %9s %15s   error after a refresh:", "span", "on 1 us", "reads 100 ns as");
        for (int age = 0; age < study->errors.ages; age++)
            printf(" %7s", span_ages[age].label);
        putchar('\n');
    }
    printf("%-30s ", measurement->benchmark);
    if (study->load.load_ns)
        printf("%+8.1f%% %15.0f", 100 * study->load.overhead_ns / study->load.load_ns,
               100 + study->load.short_read_ns - study->load.short_ns);
    else
        printf("%9s %15s", "-", "-");
    printf("%25s", "");
    for (int age = 0; age < study->errors.ages; age++)
        printf(" %+7.0f", study->errors.ns[age]);
    putchar('\n');
}

static void print_if_known(bool known, double figure)
{
    if (known)
        printf(" %9.0f", figure);
    else
        printf(" %9s", "-");
}

static void print_tail(const struct measurement *measurement, bool is_first)
{
    const struct tail *tail = &measurement->study.tail;
    if (is_first)
        printf("\n%-30s %9s %9s %9s %9s %9s %9s %9s %9s\n", "slowest call of a batch", "p50", "p90", "p99", "p99.9",
               "p99.99", "max", "+update", "+tick");
    printf("%-30s", measurement->benchmark);
    for (int index = 0; index < TAIL_PERCENTILES; index++)
        print_if_known(tail->percentile_ns[index], tail->percentile_ns[index]);
    print_if_known(true, tail->max_ns);
    print_if_known(tail->page_updates, tail->page_update_ns);
    print_if_known(tail->tick_interrupts, tail->tick_interrupt_ns);
    putchar('\n');
}

void print_studies(const struct results *results)
{
    const struct measurement *first = results->measurements, *end = first + results->measurement_count, *row;
    int spans = 0, tails = 0;
    for (row = first; row < end; row++)
        if (row->study.errors.ages)
            print_span(row, !spans++);
    for (row = first; row < end; row++)
        if (row->study.tail.batches)
            print_tail(row, !tails++);
    for (row = first; row < end; row++)
        if (row->study.neighbours.count)
            printf("\n%s costs %.1f ns while its neighbours (%d) read the clock, and %.1f ns while they only spin.\n",
                   row->benchmark, row->study.neighbours.noisy_ns, row->study.neighbours.count,
                   row->study.neighbours.quiet_ns);
    if (results->health.checked) {
        char summary[HEALTH_TEXT_SIZE];
        describe_health(&results->health, summary, sizeof summary);
        printf("%sCounter health: %s. %s\n", end > first ? "\n" : "", health_verdict(&results->health), summary);
    }
}
