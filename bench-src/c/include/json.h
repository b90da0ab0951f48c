// Writes JSON to the standard output. A member of an array has NULL for its name.
#pragma once

#include "support.h"

void open_group(const char *name, char bracket);
void close_group(char bracket);

void put_literal(const char *name, const char *literal);
void put_text(const char *name, const char *text); // null for NULL
void put_flag(const char *name, bool flag);
void put_count(const char *name, long long count);

// These always have a decimal point, so that a figure has one type wherever it is stored.
void put_figure(const char *name, double figure);
void put_if_known(const char *name, double figure); // only if it is positive
void put_share(const char *name, double share);
