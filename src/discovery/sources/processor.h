/* What the running processor says of itself. Away from x86 every answer is 0. */
#ifndef DISCOVERY_SOURCES_PROCESSOR_H
#define DISCOVERY_SOURCES_PROCESSOR_H

#include "base/macros.h"

enum cpuid_register {
    EAX,
    EBX,
    ECX,
    EDX,
};

/* 0 for a leaf that the processor does not have. */
uint32_t cpuid_word(uint32_t leaf, uint32_t subleaf, enum cpuid_register which);

static inline bool cpuid_bit(uint32_t leaf, uint32_t subleaf, enum cpuid_register which, int bit)
{
    return cpuid_word(leaf, subleaf, which) >> bit & 1;
}

#define CPUID_HYPERVISOR_LEAF 0x40000000U

struct cpuid_signature {
    char chars[13];
};

/* The text in leaf 0, leaf 0x21 or the hypervisor's leaf. */
struct cpuid_signature cpuid_signature(uint32_t leaf);

/* XCR0: the register sets that the kernel saves, and so lets programs use. */
uint32_t saved_register_sets(void);

#endif
