// Calls gettimeofday N times and exits, for hyperfine to time from outside.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

int main(int argc, char **argv)
{
    char *end = NULL;
    errno = 0;
    long long calls = argc == 2 ? strtoll(argv[1], &end, 10) : -1;
    if (calls < 0 || errno != 0 || end == argv[1] || *end != '\0') {
        fprintf(stderr, "Usage: %s N, where N is the number of calls to make\n", argv[0]);
        return 2;
    }
    unsigned long sum = 0;
    for (long long call = 0; call < calls; call++) {
        struct timeval now;
        gettimeofday(&now, NULL);
        sum += (unsigned long)now.tv_usec;
    }
    printf("%lu\n", sum);
    return 0;
}
