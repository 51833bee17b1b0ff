#include "kube/base64.h"

#include <gnutls/gnutls.h>

typedef int converter(const gnutls_datum_t *from, gnutls_datum_t *to);

static bool convert(struct arena *arena, converter *how, struct str from, struct str *to)
{
    gnutls_datum_t made = {0};
    if (from.len && how(&(gnutls_datum_t){(unsigned char *)from.at, (unsigned)from.len}, &made) < 0)
        return false;
    *to = (struct str){
        made.size ? str_chars(arena, (struct str){(char *)made.data, made.size}) : "", made.size};
    gnutls_free(made.data);
    return true;
}

const char *base64_encode(struct arena *arena, struct str bytes)
{
    struct str text;
    return convert(arena, gnutls_base64_encode2, bytes, &text) ? text.at : "";
}

bool base64_decode(struct arena *arena, struct str text, struct str *bytes)
{
    return convert(arena, gnutls_base64_decode2, text, bytes);
}
