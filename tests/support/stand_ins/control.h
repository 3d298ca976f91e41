/* A test steers a stand-in by making files in the folder that STAND_IN_CONTROL names. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static inline const char *control_file(const char *name) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", getenv("STAND_IN_CONTROL"), name);
    return path;
}

static inline int fault(const char *name) { return access(control_file(name), F_OK) == 0; }

#define LOG_CALL(...)                                  \
    do {                                               \
        FILE *log = fopen(control_file("calls"), "a"); \
        fprintf(log, __VA_ARGS__);                     \
        fclose(log);                                   \
    } while (0)
