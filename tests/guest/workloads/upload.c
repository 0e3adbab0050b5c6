// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: upload swap|healthy [looked-up]
 * An ordinary OpenGL program: six uploads of a texture, with "swap" the last one
 * from swapped-out memory. Prints its own measurement of each. With "looked-up" it
 * calls through eglGetProcAddress, as libraries that load GL do.
 */
#include <EGL/egl.h>
#include <stdio.h>
#include <string.h>

#include "common/gl.h"

#define UPLOADS 6
#define SIDE 2048

int main(int argc, char **argv)
{
	bool swap = argc > 1 && !strcmp(argv[1], "swap");
	struct buffer pixels = make_buffer("warm", 4UL * SIDE * SIDE);
	struct truth truths[UPLOADS];
	PFNGLTEXSUBIMAGE2DPROC upload = glTexSubImage2D;
	int i;

	start_gl();
	if (argc > 2)
		upload = (PFNGLTEXSUBIMAGE2DPROC)eglGetProcAddress("glTexSubImage2D");
	bind_new_texture(SIDE);

	for (i = 0; i < UPLOADS; i++) {
		if (swap && i == UPLOADS - 1)
			swap_out(&pixels);
		begin_truth(&truths[i]);
		upload(GL_TEXTURE_2D, 0, 0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, pixels.bytes);
		end_truth(&truths[i]);
		glFinish();
	}
	REQUIRE(glGetError() == GL_NO_ERROR);
	for (i = 0; i < UPLOADS; i++)
		print_truth(&truths[i], &pixels);
	return 0;
}
