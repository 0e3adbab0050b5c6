/* SPDX-License-Identifier: GPL-2.0 */
/* OpenGL on the guest's virtio-gpu. */
#ifndef HFK_GL_H
#define HFK_GL_H

#include <GLES2/gl2.h>

#include "common.h"

void start_gl(void);
/* A square of RGBA bytes. */
void bind_new_texture(int side);

#endif
