// SPDX-License-Identifier: GPL-2.0
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <gbm.h>
#include <string.h>

#include "gl.h"

void start_gl(void)
{
	static const EGLint attributes[] = { EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE };
	struct gbm_device *device = gbm_create_device(open_drm("virtio_gpu", "renderD"));
	EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_GBM_KHR, device, NULL);
	EGLContext context;

	REQUIRE(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_ES_API));
	context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
	REQUIRE(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
	REQUIRE(strstr((const char *)glGetString(GL_RENDERER), "virgl"));
}

void bind_new_texture(int side)
{
	GLuint texture;

	glGenTextures(1, &texture);
	glBindTexture(GL_TEXTURE_2D, texture);
	glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, side, side, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
}
