// Experiments on a benchmark, each in a child process so that a crash is only an answer.
#pragma once

#include "benchmark.h"

enum path { PATH_UNPROVED, PATH_USER, PATH_VDSO, PATH_SYSCALL };
enum { REASON_SIZE = 200 };

// False, with the reason, if the benchmark cannot run on this host.
bool try_benchmark(const struct benchmark *benchmark, char reason[REASON_SIZE]);

enum path prove_path(const struct benchmark *benchmark);
const char *path_name(enum path path); // NULL if unproved
