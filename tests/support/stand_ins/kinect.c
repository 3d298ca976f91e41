/* Preloaded in front of fakenect, under its name. It adds what Debian's 0.5.3 lacks, and faults. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <libfreenect.h>

#include "control.h"

static freenect_device_flags wanted;

static int (*fakenect(const char *name))() {
    return dlsym(RTLD_NEXT, name);
}

/* The binding will not load without this symbol, which we never call. */
void freenect_camera_to_world(freenect_device *device, int x, int y, int z, double *wx, double *wy) {
    abort();
}

/* fakenect aborts on registered depth. It passes pixels through, so the dump holds millimetres. */
freenect_frame_mode freenect_find_depth_mode(freenect_resolution size, freenect_depth_format format) {
    LOG_CALL("depth format=%d\n", format);
    return (freenect_frame_mode){
        .resolution = size, .depth_format = format, .width = 640, .height = 480,
        .bytes = 640 * 480 * 2, .data_bits_per_pixel = 16, .framerate = 30, .is_valid = 1,
    };
}

int freenect_num_devices(freenect_context *context) { return !fault("unplug"); }

void freenect_select_subdevices(freenect_context *context, freenect_device_flags parts) {
    static freenect_context *first; /* the binding's own call shows which context is the real one */
    if (!first) first = context;
    if (context == first) wanted = parts;
}

/* As with a model 1473 that has been given no firmware, asking for the motor fails. */
int freenect_open_device(freenect_context *context, freenect_device **device, int index) {
    LOG_CALL("open\n");
    if (fault("busy") || wanted != FREENECT_DEVICE_CAMERA) return -1;
    return fakenect("freenect_open_device")(context, device, index);
}

int freenect_process_events(freenect_context *context) {
    if (fault("unplug")) return -1;
    while (fault("stall")) usleep(10000); /* deaf, and holding the GIL, as the real call can be */
    return fakenect("freenect_process_events")(context);
}
