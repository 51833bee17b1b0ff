/* The flags of the planning commands, and --scale. Spaces part the words. No file is opened. */
#include "cli/planning.h"
#include "fuzz.h"

static bool is_fraction(double number)
{
    return number >= 0 && number <= 1;
}

static void check_values(const struct planning *planning)
{
    const struct policy *policy = &planning->policy;
    require(policy->effort <= EFFORT_BEST, "a choice is one of those on offer");
    require(policy->node_fee >= 0 && policy->node_fee <= money_of(MAX_PRICE),
            "a price is within the limit");
    require(is_fraction(policy->max_node_share) && is_fraction(policy->max_interruption_rate),
            "a share is a fraction");
    EACH (word, planning->scales) {
        struct scale scale;
        struct error err;
        if (scale_parse(*word, &scale, &err))
            require(scale.namespace.len && scale.name.len && scale.replicas >= 0 &&
                        scale.replicas <= MAX_REPLICAS,
                    "--scale names a workload, and a count within the limit");
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct planning planning;
    struct error err;
    word_vec words = {0};
    planning_init(&planning);
    for (struct str rest = input_text(data, size); rest.len;) {
        const struct str word = str_cut(&rest, ' ');
        /* Of exactly its size, so that the sanitizer sees a read past the end. */
        char *chars = arena_alloc(&planning.arena, word.len + 1, 1);
        memcpy(chars, word.at, word.len);
        PUSH(&planning.arena, words, chars);
    }
    if (flags_parse(&planning.line, (int)words.len, (char *const *)words.at, &err))
        check_values(&planning);
    planning_free(&planning);
    return 0;
}
