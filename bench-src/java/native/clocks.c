// The native half of fleetclock.Jni. It never calls into the JVM, so it builds without a JDK's headers.
#include <stdint.h>
#include <time.h>

int64_t Java_fleetclock_Jni_empty(void *env, void *type)
{
    (void)env;
    (void)type;
    return 0;
}

int64_t Java_fleetclock_Jni_nanos(void *env, void *type, int32_t clock)
{
    (void)env;
    (void)type;
    struct timespec now;
    if (clock_gettime(clock, &now) != 0) {
        return -1;
    }
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
