/*
 * mock-broker TOPIC...: librdkafka's embedded Kafka cluster, for the demo. It prints its loopback
 * address and serves until its standard input closes. Clients cannot make topics on it, so it
 * starts with those named. Each partition keeps its last 5 MiB.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

enum {
    PARTITIONS = 4
};

int main(int argc, char **argv)
{
    char cause[512] = "cannot listen on loopback";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(conf, NULL);
    rd_kafka_t *host = rd_kafka_new(RD_KAFKA_PRODUCER, conf, cause, sizeof cause);
    rd_kafka_mock_cluster_t *cluster = host ? rd_kafka_mock_cluster_new(host, 1) : NULL;
    if (!cluster) {
        fprintf(stderr, "mock-broker: %s\n", cause);
        return EXIT_FAILURE;
    }

    for (int i = 1; i < argc; i++)
        rd_kafka_mock_topic_create(cluster, argv[i], PARTITIONS, 1);

    bool is_announced = puts(rd_kafka_mock_cluster_bootstraps(cluster)) >= 0 && fflush(stdout) == 0;
    while (is_announced && getchar() != EOF)
        continue;

    rd_kafka_mock_cluster_destroy(cluster);
    rd_kafka_destroy(host);
    return is_announced ? EXIT_SUCCESS : EXIT_FAILURE;
}
