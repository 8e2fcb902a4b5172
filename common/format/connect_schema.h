/* The schema that Kafka Connect puts around a message. It says which strings are Base64 decimals.
 */
#pragma once

#include "stream/batch.h"

/* Makes numbers of the decimals in a Debezium event's rows. Either may be something else. */
bool connect_schema_decode(struct value schema, struct value *before, struct value *after,
                           struct workspace *workspace);
