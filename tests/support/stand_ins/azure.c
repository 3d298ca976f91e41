/* Preloaded in front of libk4a, this replaces the calls that would reach USB. Captures come from
 * the recording STAND_IN_FILE, through the SDK's own playback library, over and over. */
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

#include "control.h"

enum { SUCCEEDED, FAILED, TIMEOUT, END_OF_FILE = 2 };
enum { FRAME_US = 100000 }; /* slower than the device, which spares the tests' CPU */

typedef struct {
    int color_format, color_resolution, depth_mode, camera_fps;
} configuration;

static void *playback;

/* Every function that is used here takes integers and pointers, and returns a status. */
static int (*sdk(const char *name))() {
    return dlsym(dlopen(getenv("STAND_IN_K4ARECORD"), RTLD_NOW), name);
}

uint32_t k4a_device_get_installed_count(void) { return !fault("unplug"); }

int k4a_device_open(uint32_t index, void **device) {
    puts("[error] the SDK logs to standard output");
    fflush(stdout);
    LOG_CALL("open\n");
    if (index > 0 || fault("unplug") || fault("busy")) return FAILED;
    int status = sdk("k4a_playback_open")(getenv("STAND_IN_FILE"), &playback);
    *device = playback;
    return status;
}

void k4a_device_close(void *device) {
    sdk("k4a_playback_close")(device);
    LOG_CALL("close\n");
}

int k4a_device_start_cameras(void *device, const configuration *wanted) {
    LOG_CALL("start format=%d resolution=%d depth=%d fps=%d\n", wanted->color_format,
             wanted->color_resolution, wanted->depth_mode, wanted->camera_fps);
    return fault("no-opengl") ? FAILED : SUCCEEDED;
}

void k4a_device_stop_cameras(void *device) { LOG_CALL("stop\n"); }
int k4a_device_start_imu(void *device) { return SUCCEEDED; }
void k4a_device_stop_imu(void *device) {}

int k4a_device_set_color_control(void *device, int command, int mode, int32_t value) {
    LOG_CALL("control %d %s %d\n", command, mode ? "manual" : "auto", value);
    return SUCCEEDED;
}

int k4a_device_get_raw_calibration(void *device, uint8_t *json, size_t *size) {
    return sdk("k4a_playback_get_raw_calibration")(device, json, size);
}

int k4a_device_get_calibration(void *device, int depth_mode, int resolution, void *calibration) {
    return sdk("k4a_playback_get_calibration")(device, calibration);
}

int k4a_device_get_capture(void *device, void **capture, int32_t timeout_ms) {
    *capture = NULL;
    if (fault("unplug")) return FAILED;
    if (fault("stall")) {
        usleep(1000 * timeout_ms);
        return TIMEOUT;
    }
    usleep(FRAME_US);
    int status;
    while ((status = sdk("k4a_playback_get_next_capture")(device, capture)) == END_OF_FILE)
        sdk("k4a_playback_seek_timestamp")(device, (int64_t)0, 0);
    return status;
}
