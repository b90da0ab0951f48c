// Follows advice/advise.py and findings/rules/, whose tables and words are in rules.h. Tests hold the two together.
#include "advice.h"
#include "rules.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

struct facts {
    const struct situation *seen;
    const struct host *host;
    struct judgement *judgement;
    int platform; // its row, or -1
    // The offered sources that are safe on it, best first.
    char safe[MAX_SAFE_SOURCES][NAME_SIZE];
    int safe_count;
};

// Copies the next word of a list, and moves past it. False at the end.
static bool next_word(const char **list, char word[NAME_SIZE])
{
    int used = 0;
    sscanf(*list, "%63s%n", word, &used);
    *list += used;
    return used;
}

static bool runs_on(const struct facts *facts, const char *name)
{
    return !strcmp(facts->host->current, name);
}

static bool was_lost_by(const struct facts *facts, const char *cause)
{
    return facts->seen->tsc_lost && !strcmp(facts->seen->tsc_lost, cause);
}

static bool offers(const struct facts *facts, const char *name)
{
    return has_word(facts->host->available, name) && !(facts->seen->tsc_lost && !strcmp(name, "tsc"));
}

static bool is_safe(const struct facts *facts, const char *name)
{
    for (int index = 0; index < facts->safe_count; index++)
        if (!strcmp(facts->safe[index], name))
            return true;
    return false;
}

static bool is_slow(const struct facts *facts)
{
    return is_one_of(facts->host->current, SLOW_SOURCES);
}

static bool is_costly(const struct facts *facts)
{
    enum path path = facts->seen->path;
    return is_slow(facts) || path == PATH_SYSCALL || (runs_on(facts, "xen") && path == PATH_UNPROVED);
}

static bool is_invariant(const struct facts *facts)
{
    bool has_all = true;
    for (const char *const *flag = INVARIANT; *flag; flag++)
        has_all &= has_word(facts->host->flags, *flag);
    return has_all || has_word(facts->host->flags, "tsc_reliable");
}

static bool has_trait(const struct facts *facts, const char *trait)
{
    if (!strncmp(trait, "offers:", 7))
        return offers(facts, trait + 7);
    if (!strcmp(trait, "tsc-first"))
        return offers(facts, "tsc") && place_of(facts->host->available, "tsc") == 0;
    return has_word(facts->host->flags, trait) || has_word(facts->host->makers, trait);
}

// The first row that fits and has a source to give.
static int find_platform(struct facts *facts)
{
    for (size_t row = 0; row < COUNT(PLATFORMS); row++) {
        char word[NAME_SIZE];
        bool fits = true;
        for (const char *needs = PLATFORMS[row].needs; next_word(&needs, word);)
            fits &= has_trait(facts, word);
        for (const char *sources = PLATFORMS[row].sources; fits && next_word(&sources, word);)
            if (offers(facts, word) && facts->safe_count < MAX_SAFE_SOURCES)
                strcpy(facts->safe[facts->safe_count++], word);
        if (facts->safe_count)
            return row;
    }
    return -1;
}

#define ADD_REASON(facts, ...) add_sentence((facts)->judgement->reasons, SENTENCE_SIZE, __VA_ARGS__)

// Always true, which tells the caller that the matter is settled.
static bool decide(struct facts *facts, const char *action, const char *rule)
{
    facts->judgement->action = action;
    facts->judgement->rule = rule;
    return true;
}

static bool demoted_in_use(struct facts *facts)
{
    if (!runs_on(facts, "tsc") || !facts->seen->tsc_lost)
        return false;
    char other[NAME_SIZE], word[NAME_SIZE];
    strcpy(other, facts->safe[0]);
    for (const char *listed = facts->host->available; !*other && next_word(&listed, word);)
        if (offers(facts, word) && !is_one_of(word, TICKING_SOURCES))
            strcpy(other, word);
    if (*other)
        ADD_REASON(facts, SAY_DEMOTED_IN_USE, other);
    else
        ADD_REASON(facts, SAY_NO_WAY_OUT);
    return decide(facts, "investigate", "tsc-lost");
}

static bool unseen(struct facts *facts)
{
    if (runs_on(facts, BOOT_STAND_IN)) {
        ADD_REASON(facts, SAY_BOOTING);
        return decide(facts, "investigate", "booting");
    }
    const char *listed = facts->host->available;
    if (*facts->host->current && *listed && (strcmp(listed, "tsc") || offers(facts, "tsc")))
        return false;
    ADD_REASON(facts, SAY_UNSEEN);
    return decide(facts, "investigate", "unseen");
}

static bool wrong_rate(struct facts *facts)
{
    int size = lrint(fabs(facts->seen->error_ppm));
    if (size < MAX_FREQUENCY_PPM)
        return false;
    char error[NAME_SIZE];
    if (size < 1000)
        snprintf(error, sizeof error, "%d ppm%s", size, size == MAX_FREQUENCY_PPM ? " or more" : "");
    else
        snprintf(error, sizeof error, "%d,%03d ppm", size / 1000, size % 1000);
    ADD_REASON(facts, SAY_WRONG_RATE, error);
    return decide(facts, "investigate", "wrong-rate");
}

static bool tsc_lost(struct facts *facts)
{
    // Many healthy guests never have tsc.
    bool to_fault = was_lost_to_fault(facts->host, facts->seen->tsc_lost);
    if (facts->safe_count && !(is_safe(facts, facts->host->current) && to_fault))
        return false;
    for (size_t row = 0; row < COUNT(LOSSES); row++) {
        if (!was_lost_by(facts, LOSSES[row].cause))
            continue;
        ADD_REASON(facts, "%s", LOSSES[row].reason);
        if (has_trait(facts, "vmware") && was_lost_by(facts, "watchdog"))
            ADD_REASON(facts, SAY_VMWARE_STALL);
        return decide(facts, "investigate", "tsc-lost");
    }
    return false;
}

// It was the clock in use that disagreed, so no source is unharmed.
static bool counter_faulty(struct facts *facts)
{
    if (!facts->seen->offset_fault)
        return false;
    ADD_REASON(facts, SAY_COUNTER_FAULTY " %s", facts->seen->offset_fault);
    return decide(facts, "investigate", "counter-faulty");
}

static bool vdso_off(struct facts *facts)
{
    bool by_argument = has_word(facts->host->arguments, "vdso=0");
    if (facts->seen->path == PATH_VDSO || !(by_argument || facts->seen->lacks_vdso))
        return false;
    ADD_REASON(facts, by_argument ? SAY_VDSO_ARGUMENT : SAY_VDSO_MISSING);
    return decide(facts, "investigate", "vdso-off");
}

static bool on_best(struct facts *facts)
{
    if (is_costly(facts) && runs_on(facts, "arch_sys_counter")) {
        ADD_REASON(facts, SAY_ARM_ERRATUM);
        return decide(facts, "keep", "arm-erratum");
    }
    ADD_REASON(facts, "%s", PLATFORMS[facts->platform].reason);
    if (facts->host->chosen_by && !runs_on(facts, facts->safe[0]))
        ADD_REASON(facts, SAY_CHOSEN, facts->host->current, facts->host->chosen_by);
    if (is_costly(facts))
        ADD_REASON(facts, runs_on(facts, "xen")         ? SAY_COSTLY_XEN
                          : runs_on(facts, "kvm-clock") ? SAY_COSTLY_KVM
                                                        : SAY_COSTLY);
    return decide(facts, is_costly(facts) ? "investigate" : "keep", PLATFORMS[facts->platform].rule);
}

static bool chosen_off_best(struct facts *facts)
{
    ADD_REASON(facts, SAY_CHOSEN, facts->host->current, facts->host->chosen_by);
    if (is_safe(facts, facts->host->current) && !is_costly(facts)) {
        ADD_REASON(facts, SAY_CHOICE_IS_SAFE);
        return decide(facts, "keep", "deliberate");
    }
    ADD_REASON(facts, SAY_CHOICE_IN_DOUBT " %s", facts->safe[0], PLATFORMS[facts->platform].reason);
    return decide(facts, "investigate", "deliberate");
}

static bool off_best(struct facts *facts)
{
    const char *current = facts->host->current;
    if (runs_on(facts, "tsc") && !*facts->host->flags) {
        ADD_REASON(facts, SAY_FLAGS_UNKNOWN);
        return decide(facts, "investigate", "flags-unknown");
    }
    ADD_REASON(facts, "%s", PLATFORMS[facts->platform].reason);
    if (is_one_of(current, TICKING_SOURCES))
        ADD_REASON(facts, SAY_TICKS, current);
    else if (!runs_on(facts, "tsc") && (is_slow(facts) || facts->seen->path == PATH_SYSCALL))
        ADD_REASON(facts, SAY_SYSTEM_CALL, current);
    else if (!runs_on(facts, "tsc"))
        ADD_REASON(facts, facts->seen->path == PATH_VDSO ? SAY_SMALL_GAIN : SAY_SMALL_GAIN_IF, current);
    strcpy(facts->judgement->clocksource, facts->safe[0]);
    return decide(facts, "switch", PLATFORMS[facts->platform].rule);
}

static bool by_platform(struct facts *facts)
{
    bool is_on_safe = is_safe(facts, facts->host->current);
    if (facts->platform < 0 || !(is_slow(facts) || is_on_safe || runs_on(facts, "tsc"))) {
        ADD_REASON(facts, SAY_NO_RULE, facts->host->current);
        return decide(facts, is_costly(facts) ? "investigate" : "keep", "no-rule");
    }
    if (runs_on(facts, facts->safe[0]) || (is_on_safe && !PLATFORMS[facts->platform].insists))
        return on_best(facts);
    return facts->host->chosen_by ? chosen_off_best(facts) : off_best(facts);
}

__attribute__((format(printf, 3, 4))) static void find(struct facts *facts, const char *id, const char *format, ...)
{
    if (facts->judgement->finding_count == MAX_FINDINGS)
        return;
    struct finding *finding = facts->judgement->findings + facts->judgement->finding_count++;
    finding->id = id;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->message, sizeof finding->message, format, arguments);
    va_end(arguments);
}

static void find_faults_of_source(struct facts *facts)
{
    const struct situation *seen = facts->seen;
    const char *current = facts->host->current;
    bool fell_to_slow = seen->tsc_lost && is_slow(facts) && !was_lost_by(facts, "hyperv");
    if (seen->tsc_lost && runs_on(facts, "tsc"))
        find(facts, "tsc-unstable", FOUND_DEMOTED_IN_USE);
    else if (fell_to_slow || was_lost_to_fault(facts->host, seen->tsc_lost))
        find(facts, "tsc-unstable", was_lost_by(facts, "unknown") ? FOUND_NO_TSC : FOUND_DEMOTED, current);
    if (seen->offset_fault)
        find(facts, "counter-faulty", FOUND_COUNTER_FAULTY, current);
    if (seen->path == PATH_SYSCALL)
        find(facts, "syscall-fallback", FOUND_SYSTEM_CALL, current);
    bool is_outdone = is_slow(facts) || (runs_on(facts, "xen") && has_trait(facts, "aws") && is_costly(facts));
    if (is_outdone && facts->safe_count && !runs_on(facts, facts->safe[0]))
        find(facts, "slow-clocksource", FOUND_SLOW_SOURCE, current, facts->safe[0]);
    bool is_on_unsafe_tsc =
        runs_on(facts, "tsc") && offers(facts, "tsc") && facts->safe_count && !is_safe(facts, "tsc");
    if (is_on_unsafe_tsc && has_trait(facts, "tsc") && !is_invariant(facts))
        find(facts, "tsc-not-invariant", FOUND_NOT_INVARIANT);
    if (lrint(fabs(seen->error_ppm)) >= MAX_FREQUENCY_PPM)
        find(facts, "clock-rate", seen->error_ppm > 0 ? FOUND_FAST : FOUND_SLOW, current);
}

static void find_unheeded_advice(struct facts *facts)
{
    const char *action = facts->judgement->action, *current = facts->host->current;
    if (!strcmp(action, "switch") && (is_costly(facts) || !is_safe(facts, current)))
        find(facts, "source-needs-action", FOUND_OFF_BEST, current, facts->judgement->clocksource);
    else if (!strcmp(action, "investigate") && *current)
        find(facts, "source-needs-action", FOUND_IN_DOUBT, current);
    else if (!strcmp(action, "investigate"))
        find(facts, "source-needs-action", FOUND_UNSEEN);
}

static bool does_harm(const struct facts *facts, const char *argument)
{
    bool is_guest = has_trait(facts, "hypervisor");
    if (!strcmp(argument, "tsc=reliable") || !strcmp(argument, "tsc=nowatchdog"))
        return is_guest && !has_trait(facts, "aws") && (offers(facts, "kvm-clock") || offers(facts, "xen"));
    if (!strcmp(argument, "no-kvmclock"))
        return is_guest && !is_invariant(facts) && !offers(facts, "xen") && !has_trait(facts, "vmware");
    if (!strcmp(argument, "no-kvmclock-vsyscall"))
        return runs_on(facts, "kvm-clock");
    return !strcmp(argument, "vdso=0") || (is_one_of(argument, DISABLE_TSC) && is_costly(facts));
}

void judge(const struct situation *seen, struct judgement *judgement)
{
    static bool (*const RULES[])(struct facts *) = {
        demoted_in_use, unseen, wrong_rate, tsc_lost, counter_faulty, vdso_off, by_platform,
    };
    *judgement = (struct judgement){0};
    strcpy(judgement->clocksource, seen->host->current);
    struct facts facts = {.seen = seen, .host = seen->host, .judgement = judgement};
    facts.platform = find_platform(&facts);
    for (size_t rule = 0; !RULES[rule](&facts); rule++) {
    }
    if (seen->host->in_container && *seen->host->current)
        ADD_REASON(&facts, SAY_CONTAINER);

    find_faults_of_source(&facts);
    if (!judgement->finding_count)
        find_unheeded_advice(&facts);
    for (size_t row = 0; row < COUNT(ARGUMENTS); row++)
        if (has_word(seen->host->arguments, ARGUMENTS[row].word) && does_harm(&facts, ARGUMENTS[row].word))
            find(&facts, "kernel-argument", "%s " FIX_ARGUMENT, ARGUMENTS[row].message);
}
