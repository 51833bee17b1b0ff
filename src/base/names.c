#include "base/names.h"

static bool is_word(struct str text, bool has_capitals, const char *inner)
{
    for (size_t i = 0; i < text.len; i++) {
        const char c = text.at[i];
        if (!(is_digit(c) || (c >= 'a' && c <= 'z') || (has_capitals && c >= 'A' && c <= 'Z') ||
              (c && i > 0 && i + 1 < text.len && strchr(inner, c))))
            return false;
    }
    return true;
}

bool is_label_value(struct str text)
{
    return text.len <= 63 && is_word(text, true, "-_.");
}

bool is_qualified_name(struct str text)
{
    if (text.len && memchr(text.at, '/', text.len)) {
        struct str domain = str_cut(&text, '/');
        if (!domain.len || domain.len > 253 || str_ends_with(domain, "."))
            return false;
        while (domain.len) {
            const struct str part = str_cut(&domain, '.');
            if (!part.len || !is_word(part, false, "-"))
                return false;
        }
    }
    return text.len && is_label_value(text);
}
