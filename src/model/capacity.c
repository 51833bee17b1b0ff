#include "model/capacity.h"

sym node_known_label(const struct node *node, sym key)
{
    const sym value = label_value(node->labels, key);
    if (value != NONE)
        return value;
    EACH (label, node->labels)
        if (sym_without_alias(label->key) == key && label->value != SYM_EMPTY)
            return label->value;
    return NONE;
}
