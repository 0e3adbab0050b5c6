// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: uploads COUNT SIDE...
 * For each side in pixels, prints it and the whole guest's instructions for COUNT warm uploads of
 * a square texture. It counts them itself, since Mesa's start-up varies by more than a tracer adds.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "../guest/workloads/common/gl.h"
#include "instructions.h"

#define WARM_UP 4
/* A recorder has then read and written all that came before. */
#define SETTLE_MS 800

/* Returns the instructions that it took. */
static int64_t upload(const struct buffer *pixels, int side, long count)
{
	uint64_t before = guest_instructions();

	while (count--) {
		glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, side, side, GL_RGBA, GL_UNSIGNED_BYTE,
				pixels->bytes);
		glFinish();
	}
	REQUIRE(glGetError() == GL_NO_ERROR);
	sleep_ms(SETTLE_MS);
	return (int64_t)(guest_instructions() - before);
}

int main(int argc, char **argv)
{
	int i;

	start_gl();
	for (i = 2; i < argc; i++) {
		int side = (int)strtol(argv[i], NULL, 10);
		struct buffer pixels = make_buffer("warm", 4UL * side * side);
		int64_t few;

		bind_new_texture(side);
		upload(&pixels, side, WARM_UP);
		/* As in the other loops, the rest that follows cancels out. */
		few = upload(&pixels, side, WARM_UP);
		printf("%d %" PRId64 "\n", side,
		       upload(&pixels, side, WARM_UP + strtol(argv[1], NULL, 10)) - few);
	}
	return 0;
}
