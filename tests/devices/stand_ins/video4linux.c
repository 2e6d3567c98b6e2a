/* Preloaded into a program, it answers for /dev/video63 as the kernel would for a 64 x 48 webcam.
   It prints each control that is set. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/videodev2.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((int (*)())dlsym(RTLD_NEXT, name))
enum { WIDTH = 64, HEIGHT = 48, BYTES = WIDTH * HEIGHT * 3, ROOM = 16384, PERIOD_US = 40000 };

static int camera = -1, buffers, sent;

static int ours(const char *path) { return path && !strcmp(path, "/dev/video63"); }

/* OpenCV wants a character device, and older builds ask by the second name. */
int stat(const char *path, struct stat *found) { return REAL("stat")(ours(path) ? "/dev/null" : path, found); }
int __xstat(int version, const char *path, struct stat *found) { return stat(path, found); }

int open(const char *path, int flags, int mode) {
    if (!ours(path)) return REAL("open")(path, flags, mode);
    camera = memfd_create("camera", 0);
    return ftruncate(camera, 8 * ROOM) ? -1 : camera;
}

static int deliver(struct v4l2_buffer *buffer) {
    unsigned char picture[BYTES];
    memset(picture, 10 * ++sent, BYTES);
    buffer->index = sent % buffers;
    buffer->bytesused = buffer->length = BYTES;
    buffer->timestamp = (struct timeval){7 + sent * PERIOD_US / 1000000, sent * PERIOD_US % 1000000};
    return pwrite(camera, picture, BYTES, buffer->index * ROOM) == BYTES ? 0 : -1;
}

int ioctl(int file, unsigned long request, void *argument) {
    if (file != camera) return REAL("ioctl")(file, request, argument);
    struct v4l2_buffer *buffer = argument;
    struct v4l2_control *control = argument;
    switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
        ((struct v4l2_capability *)argument)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_S_FMT:
    case VIDIOC_G_FMT:
        ((struct v4l2_format *)argument)->fmt.pix =
            (struct v4l2_pix_format){WIDTH, HEIGHT, V4L2_PIX_FMT_BGR24, V4L2_FIELD_NONE, WIDTH * 3, BYTES};
        return 0;
    case VIDIOC_REQBUFS:
        buffers = ((struct v4l2_requestbuffers *)argument)->count;
        return 0;
    case VIDIOC_QUERYBUF:
        buffer->length = BYTES;
        buffer->m.offset = buffer->index * ROOM;
        return 0;
    case VIDIOC_DQBUF:
        if (sent < 20) return deliver(buffer);
        errno = ENODEV; /* unplugged */
        return -1;
    case VIDIOC_QUERYCTRL:
        ((struct v4l2_queryctrl *)argument)->maximum = 5000;
        return 0;
    case VIDIOC_S_CTRL:
        dprintf(1, "%s %d\n",
                control->id == V4L2_CID_EXPOSURE_AUTO       ? "automatic"
                : control->id == V4L2_CID_EXPOSURE_ABSOLUTE ? "exposure"
                : control->id == V4L2_CID_GAIN              ? "gain"
                : control->id == V4L2_CID_FOCUS_AUTO        ? "autofocus"
                                                            : "other",
                control->value);
        return 0;
    default:
        return 0;
    }
}
