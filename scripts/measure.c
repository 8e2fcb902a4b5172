/*
 * measure REPORT COMMAND...: runs a command and writes to REPORT its wall time, the CPU time of
 * all its processes, and the sum of their peak memory. Exits with the command's status.
 *
 * time(1) gives only the largest process of a pipeline. So each process is traced, which stops it
 * at a fork, at a signal and just before its end, where its peak can still be read.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    EVENT_SHIFT = 16,
    SIGNAL_STATUS = 128
};

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double children_cpu_s(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static long peak_kib(pid_t process)
{
    static const char label[] = "VmHWM:";
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", process);
    FILE *status = fopen(line, "re");
    if (!status)
        err(EXIT_FAILURE, "%s", line);
    long peak = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, label, strlen(label)) == 0)
            peak = strtol(line + strlen(label), NULL, 10);
    fclose(status);
    return peak;
}

/* Returns a traced child that has stopped just short of running the command. */
static pid_t launch(char **command)
{
    pid_t child = fork();
    if (child < 0)
        err(EXIT_FAILURE, "fork");
    if (child == 0) {
        raise(SIGSTOP);
        execvp(command[0], command);
        err(EXIT_FAILURE, "%s", command[0]);
    }
    waitpid(child, NULL, WUNTRACED);
    long options =
        PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL;
    if (ptrace(PTRACE_SEIZE, child, NULL, options) < 0) {
        warn("cannot trace %s", command[0]);
        kill(child, SIGKILL);
        exit(EXIT_FAILURE);
    }
    return child;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: measure REPORT COMMAND...");
    /* Orphans become our children, so that their CPU time counts too. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t command = launch(argv + 2);
    double start_s = now_s();
    kill(command, SIGCONT);

    double wall_s = 0;
    long memory_kib = 0;
    int exit_status = EXIT_FAILURE;
    int status;
    for (pid_t process; (process = wait(&status)) > 0;) {
        if (WIFSTOPPED(status)) {
            int event = status >> EVENT_SHIFT;
            if (event == PTRACE_EVENT_EXIT)
                memory_kib += peak_kib(process);
            ptrace(PTRACE_CONT, process, NULL, event ? 0L : WSTOPSIG(status));
        } else if (process == command) {
            wall_s = now_s() - start_s;
            exit_status =
                WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status);
        }
    }

    FILE *report = fopen(argv[1], "we");
    if (!report || fprintf(report, "%f %f %ld\n", wall_s, children_cpu_s(), memory_kib) < 0 ||
        fclose(report) != 0)
        err(EXIT_FAILURE, "%s", argv[1]);
    return exit_status;
}
