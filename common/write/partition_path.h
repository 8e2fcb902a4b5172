/* The folder that a row belongs in, as Hive and Flink name it: `dt=2026-01-01/hm=10%3A00`. */
#pragma once

#include "ops/operator.h"

struct partition_path {
    struct syntax_list columns;
    const struct expr **values;
    struct text *labels;       /* `name=` */
    struct text default_value; /* for null and the empty string */
};

/* `default_value` may be NULL. */
bool partition_path_compile(struct partition_path *path, const char *list,
                            const char *default_value, struct expr_scope *scope,
                            struct error *error);

/* Gives padded text in the workspace's arena. False means a bad record. */
bool partition_path_evaluate(const struct partition_path *path, const struct row *row,
                             struct workspace *workspace, struct text *result);
