#include "census.h"
#include "results.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    // If whoever started us ignores this signal, our children's exit statuses would be lost.
    signal(SIGCHLD, SIG_DFL);
    if (argc == 2 && !strcmp(argv[1], ROUND_ARGUMENT))
        serve_round(true);

    struct options options = parse_options(argc, argv);
    if (options.census_seconds) {
        take_census(options.census_seconds);
    } else {
        struct results results;
        (options.counter_only ? check_counter_alone : measure)(&options, &results);
        (options.json ? print_json : print_table)(&results);
        free_results(&results);
    }

    if (fflush(stdout) || ferror(stdout))
        fail(EXIT_FAILURE, "cannot write the results: %s", strerror(errno));
    return EXIT_SUCCESS;
}
