#include "base/base64.h"

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const char *base64_encode(struct arena *arena, struct str bytes)
{
    char *const text = arena_alloc(arena, (bytes.len + 2) / 3 * 4 + 1, 1), *to = text;
    for (size_t at = 0; at < bytes.len; at += 3) {
        const size_t count = MIN(bytes.len - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)(unsigned char)bytes.at[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            *to++ = i <= count ? digits[group >> (18 - 6 * i) & 63] : '=';
    }
    return text;
}

bool base64_decode(struct arena *arena, struct str text, struct str *bytes)
{
    char *decoded = arena_alloc(arena, text.len + 1, 1);
    size_t len = 0;
    uint32_t group = 0, bits = 0;
    bool padded = false;
    for (size_t i = 0; i < text.len; i++) {
        const char c = text.at[i], *digit = c ? strchr(digits, c) : NULL;
        padded |= c == '=';
        if (c && strchr("= \t\r\n", c))
            continue;
        if (!digit || padded)
            return false;
        group = group << 6 | (uint32_t)(digit - digits);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            decoded[len++] = (char)(group >> bits);
        }
    }
    *bytes = (struct str){decoded, len};
    return bits < 6;
}
