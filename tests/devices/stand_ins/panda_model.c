/* The library that libfranka downloads from the control box. Its impedance controller needs two of the functions. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct { double x[3], y[3], z[3], origin[3]; } Frame;

/* Craig's parameters of the seven joints and the flange: a, d, and alpha in quarter turns. */
static const double LINKS[8][3] = {
    {0, 0.333, 0}, {0, 0, -1}, {0, 0.316, 1}, {0.0825, 0, 1}, {-0.0825, 0.384, -1}, {0, 0, 1}, {0.088, 0, 1}, {0, 0.107, 0},
};

static void turn(double *from, double *towards, double angle) {
    for (int k = 0; k < 3; k++) {
        double old = from[k];
        from[k] = cos(angle) * old + sin(angle) * towards[k];
        towards[k] = cos(angle) * towards[k] - sin(angle) * old;
    }
}

static void slide(Frame *frame, const double *axis, double by) {
    for (int k = 0; k < 3; k++) frame->origin[k] += by * axis[k];
}

/* The tool's Jacobian in the base's axes. Matrices go column by column. */
void O_J_J9(const double *joints, const double *flange_from_tool, double *jacobian) {
    Frame frame = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}}, at[8];
    for (int i = 0; i < 8; i++) {
        slide(&frame, frame.x, LINKS[i][0]);
        turn(frame.y, frame.z, LINKS[i][2] * M_PI / 2);
        slide(&frame, frame.z, LINKS[i][1]);
        turn(frame.x, frame.y, i < 7 ? joints[i] : 0);
        at[i] = frame;
    }
    slide(&frame, frame.x, flange_from_tool[12]);
    slide(&frame, frame.y, flange_from_tool[13]);
    slide(&frame, frame.z, flange_from_tool[14]);
    for (int i = 0; i < 7; i++)
        for (int k = 0; k < 3; k++) {
            int u = (k + 1) % 3, v = (k + 2) % 3;
            jacobian[6 * i + k] = at[i].z[u] * (frame.origin[v] - at[i].origin[v])
                                - at[i].z[v] * (frame.origin[u] - at[i].origin[u]);
            jacobian[6 * i + 3 + k] = at[i].z[k];
        }
}

/* No Coriolis torques: the stand-in cancels them itself. */
void c_NE(void *joints, void *speeds, void *inertia, double mass, void *centre, double *torques) {
    memset(torques, 0, 7 * sizeof(double));
}

#define UNUSED(name) void name(void) { abort(); }
#define UNUSED_EIGHT(s) UNUSED(s##1) UNUSED(s##2) UNUSED(s##3) UNUSED(s##4) UNUSED(s##5) UNUSED(s##6) UNUSED(s##7) UNUSED(s##8)
UNUSED_EIGHT(O_J_J) UNUSED_EIGHT(O_T_J) UNUSED_EIGHT(Ji_J_J)
UNUSED(O_T_J9) UNUSED(Ji_J_J9) UNUSED(M_NE) UNUSED(g_NE)
