/*
 * Fetches ranges of offsets from assigned partitions. It joins no group and commits nothing, so it
 * loses no partition however long the pipeline stalls.
 *
 * Add and start the partitions. Then pass each message from the queue to consumer_classify(), to
 * consumer_copy() if it is data, and to consumer_dispose().
 */
#pragma once

#include "kafka/range.h"
#include "stream/source.h"

#define PARTITION_ENDLESS INT64_MAX

struct partition {
    const struct kafka_topic *topic;
    int32_t number;
    size_t index; /* among the consumer's partitions */
    int64_t end;  /* where fetching stops, or PARTITION_ENDLESS */
    int64_t next; /* the first offset that has not been handed out */
    int64_t end_at_start;
    bool is_fetching;
    bool has_caught_up;
    bool has_reported_end;

    struct time_filter filter;
    bool is_filtered;

    /* The offset at which an open transaction last blocked it, and since when. */
    int64_t blocked_offset;
    int64_t blocked_since_ms; /* 0 if none has */

    /* With `keeps_last`, since consumer_forget_last(): the last message, and how many were read. */
    rd_kafka_message_t *last;
    int64_t read_count;
};

struct consumed_topic {
    struct kafka_topic topic;
    struct partition **partitions; /* by number; NULL for one that is not read */
    int32_t known_count;
};

struct consumer {
    struct kafka_client client;
    struct consumed_topic **topics;
    size_t topic_count;

    struct partition **partitions; /* all that are read, by topic and then number */
    size_t partition_count;
    size_t fetching_count;
    size_t behind_count; /* of those fetching, how many have not caught up */

    rd_kafka_queue_t *queue; /* shared by the partitions; NULL if each has its own */
    bool takes_new_partitions;
    bool wants_meta;
    bool keeps_last;
    bool limits_blocking;      /* fail if an open transaction blocks a partition for --timeout */
    bool has_read;             /* so an outage is waited out, where at the start it is an error */
    struct time_period period; /* for the partitions that are added */
    bool may_resume;           /* in a job, where no partition ends for good */
    char *username; /* these two are for consumer_wake(); NULL where it has nothing to do */
    char *password;
    int64_t next_check_ms;
    size_t next_checked; /* of the topics */
    bool has_received;   /* since the last check */
};

/* Loads the settings with a consumer's defaults. Failure is wrong usage. */
bool consumer_load_settings(struct kafka_settings *settings, struct error *error);

/* For one of many readers on a machine, which gains nothing by fetching ahead on an idle core. */
void consumer_shorten_queue(struct kafka_settings *settings);

/*
 * Connects, and opens the topics. `group` is the one whose offsets will be asked for, or NULL.
 * Release the consumer even after a failure.
 */
bool consumer_init(struct consumer *consumer, struct kafka_settings *settings,
                   const struct option_list *topics, const char *group, struct error *error);
/* The same for a second consumer, from kafka_settings_export() and properties that override it. */
bool consumer_init_auxiliary(struct consumer *consumer, const cJSON *connection,
                             const struct kafka_property *properties,
                             const struct option_list *topics, struct error *error);
/* A zeroed consumer may be released. */
void consumer_release(struct consumer *consumer);

/* Opens one more topic. With `takes_new_partitions`, all of it is then fetched. */
bool consumer_add_topic(struct consumer *consumer, const char *name, struct error *error);

/* Adds a partition to those that are read. It is not fetched until it is started. */
struct partition *consumer_add(struct consumer *consumer, struct consumed_topic *topic,
                               int32_t number);
/* Fetches from `start` until `end`; if there is nothing between them, it does nothing. */
bool consumer_start(struct consumer *consumer, struct partition *partition, int64_t start,
                    int64_t end, struct error *error);

void consumer_stop(struct consumer *consumer, struct partition *partition);

/* The offset after the last message or marker that was taken from the queue. */
int64_t consumer_position(const struct consumer *consumer, const struct partition *partition);
/* The end of the log as the last fetch gave it, open transactions included; negative if none has.
 */
int64_t consumer_known_end(const struct consumer *consumer, const struct partition *partition);

struct partition *consumer_partition_of(const struct consumer *consumer,
                                        const rd_kafka_message_t *message);

enum fetch_result {
    FETCH_DATA,
    FETCH_NOTHING, /* an event, or a message that is past the end or outside the period */
    FETCH_FAILURE,
};

/* Call it for each message or event from the queue. It stops the partition at its end. */
enum fetch_result consumer_classify(struct consumer *consumer, struct partition *partition,
                                    const rd_kafka_message_t *message, struct error *error);

/*
 * For an auxiliary consumer with a shared queue: waits briefly for one message or event, and
 * classifies it. With FETCH_DATA, the caller destroys the message.
 */
enum fetch_result consumer_take_one(struct consumer *consumer, rd_kafka_message_t **message,
                                    struct partition **partition, struct error *error);

/* Copies a message of data into the chunk. */
void consumer_copy(const struct consumer *consumer, struct partition *partition,
                   const rd_kafka_message_t *message, struct chunk *chunk);

/* Destroys a message once it is classified and copied, or keeps it as the partition's last. */
static inline void consumer_dispose(const struct consumer *consumer, struct partition *partition,
                                    rd_kafka_message_t *message)
{
    if (consumer->keeps_last && partition && !message->err &&
        message->offset + 1 == partition->next) {
        rd_kafka_message_t *previous = partition->last;
        partition->last = message;
        partition->read_count++;
        message = previous;
    }
    if (message)
        rd_kafka_message_destroy(message);
}

void consumer_forget_last(struct partition *partition);

/* Stops a partition if only transaction markers stood before its end. Its queue must be empty. */
void consumer_check_position(struct consumer *consumer, struct partition *partition);
void consumer_check_positions(struct consumer *consumer);

/* Call it after taking from the queues, so that fetching goes on as soon as there is room. */
void consumer_wake(struct consumer *consumer);

/* Call it before each read. It starts new partitions, and fails if the cluster stays down. */
bool consumer_check_cluster(struct consumer *consumer, struct error *error);
