#include "base/utf8.h"

uint32_t utf8_take(struct str *rest)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)rest->at;
    size_t len = 1;
    uint32_t code = bytes[0];
    if (code >= 0x80) {
        len = 2U + (code >= 0xe0) + (code >= 0xf0);
        bool valid = code >= 0xc0 && code < 0xf8 && len <= rest->len;
        code &= 0x7fU >> len;
        for (size_t i = 1; valid && i < len; i++) {
            valid = (bytes[i] & 0xc0) == 0x80;
            code = code << 6 | (bytes[i] & 0x3fU);
        }
        if (!valid || code < least[len] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) {
            code = UTF8_INVALID;
            len = 1;
        }
    }
    rest->at += len;
    rest->len -= len;
    return code;
}

bool utf8_is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfeff || code == 0xfffe || code == 0xffff;
}

const char *utf8_printable(struct arena *arena, const char *chars)
{
    struct text text = {.arena = arena};
    for (struct str rest = str_of(chars); rest.len;) {
        const char *start = rest.at;
        const uint32_t code = utf8_take(&rest);
        if (code == UTF8_INVALID)
            text_format(&text, "\\x%02x", (unsigned char)*start);
        else if (utf8_is_control(code))
            text_format(&text, "\\u%04x", code);
        else
            text_add(&text, (struct str){start, (size_t)(rest.at - start)});
    }
    return text_chars(&text);
}
