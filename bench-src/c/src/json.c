#include "json.h"

// Whether the next member of an object or array needs a comma before it.
static bool follows_member;

static void begin_member(const char *name)
{
    if (follows_member)
        fputs(", ", stdout);
    if (name)
        printf("\"%s\": ", name);
    follows_member = true;
}

void open_group(const char *name, char bracket)
{
    begin_member(name);
    putchar(bracket);
    follows_member = false;
}

void close_group(char bracket)
{
    putchar(bracket);
    follows_member = true;
}

void put_literal(const char *name, const char *literal)
{
    begin_member(name);
    fputs(literal, stdout);
}

void put_text(const char *name, const char *text)
{
    put_literal(name, text ? "\"" : "null");
    if (!text)
        return;
    for (const unsigned char *letter = (const unsigned char *)text; *letter; letter++)
        printf(*letter < ' ' || *letter > '~' || *letter == '"' || *letter == '\\' ? "\\u%04x" : "%c", *letter);
    putchar('"');
}

void put_flag(const char *name, bool flag)
{
    put_literal(name, flag ? "true" : "false");
}

void put_count(const char *name, long long count)
{
    begin_member(name);
    printf("%lld", count);
}

void put_figure(const char *name, double figure)
{
    begin_member(name);
    printf("%.3f", figure);
}

void put_if_known(const char *name, double figure)
{
    if (figure > 0)
        put_figure(name, figure);
}

void put_share(const char *name, double share)
{
    begin_member(name);
    printf("%.7f", share);
}
