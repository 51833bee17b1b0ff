#include "model/symbols.h"

void symbols_init(struct interner *symbols, struct arena *arena)
{
    static const char *const known[] = {
#define X(name, text) text,
        KNOWN_SYMBOLS(X)
#undef X
    };
    *symbols = (struct interner){.arena = arena};
    for (size_t i = 0; i < ARRAY_LEN(known); i++)
        sym_of(symbols, str_of(known[i]));
}

sym sym_without_alias(sym key)
{
    switch (key) {
    case SYM_BETA_ZONE:
    case SYM_EBS_ZONE:
    case SYM_GKE_ZONE:
    case SYM_AZURE_ZONE:
        return SYM_ZONE;
    case SYM_BETA_REGION:
        return SYM_REGION;
    case SYM_BETA_INSTANCE_TYPE:
        return SYM_INSTANCE_TYPE;
    case SYM_BETA_ARCH:
        return SYM_ARCH;
    case SYM_BETA_OS:
        return SYM_OS;
    default:
        return key;
    }
}
