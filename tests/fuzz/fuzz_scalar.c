/* The typing of unquoted YAML scalars. */
#include <inttypes.h>
#include <math.h>

#include "doc/yaml_scalar.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct str text = input_text(data, size);
    const struct value value = yaml_scalar_resolve(text);
    require(value.type != VALUE_STRING || str_equal(value_str(&value), text), "text is unchanged");
    require(value.type != VALUE_FLOAT || isfinite(value.real), "a number is finite");
    if (value.type == VALUE_INT) {
        char decimal[32];
        snprintf(decimal, sizeof decimal, "%" PRId64, value.integer);
        const struct value again = yaml_scalar_resolve(str_of(decimal));
        require(again.type == VALUE_INT && again.integer == value.integer,
                "an integer reads back from its decimal form");
    }
    return 0;
}
