// A census of the time system calls that a host's processes make. docs/method/census.md has the reasoning.
#pragma once

#include "support.h"

enum { MAX_CENSUS_SECONDS = 300 };

// Prints the census as JSON, or why this host cannot have one.
void take_census(int seconds);
