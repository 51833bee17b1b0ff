#include "discovery/sources/processor.h"

#include <string.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

uint32_t cpuid_word(uint32_t leaf, uint32_t subleaf, enum cpuid_register which)
{
    unsigned words[4] = {0};
    /* A hypervisor's leaves are outside the ranges that the checked call knows. */
    if ((leaf & 0xc0000000U) == CPUID_HYPERVISOR_LEAF)
        __cpuid_count(leaf, subleaf, words[EAX], words[EBX], words[ECX], words[EDX]);
    else
        __get_cpuid_count(leaf, subleaf, &words[EAX], &words[EBX], &words[ECX], &words[EDX]);
    return words[which];
}

uint32_t saved_register_sets(void)
{
    uint32_t low = 0, high = 0;
    if (cpuid_bit(1, 0, ECX, 27)) /* without OSXSAVE the instruction faults */
        __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#else
uint32_t cpuid_word(uint32_t leaf, uint32_t subleaf, enum cpuid_register which)
{
    (void)leaf, (void)subleaf, (void)which;
    return 0;
}

uint32_t saved_register_sets(void)
{
    return 0;
}
#endif

struct cpuid_signature cpuid_signature(uint32_t leaf)
{
    const bool is_in_order = leaf == CPUID_HYPERVISOR_LEAF;
    const uint32_t words[] = {cpuid_word(leaf, 0, EBX),
                              cpuid_word(leaf, 0, is_in_order ? ECX : EDX),
                              cpuid_word(leaf, 0, is_in_order ? EDX : ECX)};
    struct cpuid_signature signature = {{0}};
    memcpy(signature.chars, words, sizeof words);
    return signature;
}
