// SPDX-License-Identifier: GPL-2.0
/* For LD_PRELOAD: hfkmod seems to have the next version of its interface. */
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "uapi/hfk.h"

int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;
	void *argument;
	int result;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	result = (int)syscall(SYS_ioctl, fd, request, argument);
	if (!result && request == HFK_IOC_VERSION)
		((struct hfk_version *)argument)->abi++;
	return result;
}
