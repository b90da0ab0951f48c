// A user of the header who refreshes once a second. Prints the error, in ns, just before each refresh.
#include "vvar.h"

#include <stdlib.h>
#include <unistd.h>

// The start lies between two real readings if it is right, so this is never less than the true error.
static int64_t worst_case_error(const struct fleetclock_timer *timer)
{
    int64_t least = INT64_MAX;
    for (int try = 0; try < 100; try++) {
        int64_t before = fleetclock_clock_(CLOCK_REALTIME);
        struct fleetclock_mark mark = fleetclock_start(timer);
        int64_t after = fleetclock_clock_(CLOCK_REALTIME), start = fleetclock_end(timer, mark).start_ns;
        int64_t error = start - before > after - start ? start - before : after - start;
        least = error < least ? error : least;
    }
    return least;
}

int main(int argc, char **argv)
{
    struct fleetclock_timer calibrated, copied = {0};
    struct vvar vvar;
    if (argc != 2 || open_vvar(&vvar) || !fleetclock_init(&calibrated))
        fail(EXIT_FAILURE, "needs the seconds to run for, and a kernel on the CPU's counter");
    for (int second = 0; second < atoi(argv[1]); second++) {
        copy_vvar(&vvar, &copied, &(int64_t){0});
        sleep(1);
        printf("%lld %lld\n", (long long)worst_case_error(&calibrated), (long long)worst_case_error(&copied));
        fleetclock_refresh(&calibrated);
    }
    return EXIT_SUCCESS;
}
