/* Preloaded in front of fakenect. It adds what Debian's 0.5.3 lacks, and the faults. */
#include <dlfcn.h>
#include <libfreenect.h>

#include "control.h"

/* By name, since Python loads the library where RTLD_NEXT does not look. */
static int (*fakenect(const char *name))() {
    return dlsym(dlopen("libfreenect.so.0.5", RTLD_NOW), name);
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

int freenect_open_device(freenect_context *context, freenect_device **device, int index) {
    LOG_CALL("open\n");
    return fault("busy") ? -1 : fakenect("freenect_open_device")(context, device, index);
}

int freenect_process_events(freenect_context *context) {
    if (fault("unplug")) return -1;
    while (fault("stall")) usleep(10000); /* deaf, and holding the GIL, as the real call can be */
    return fakenect("freenect_process_events")(context);
}
