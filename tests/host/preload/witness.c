// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: witness RUNTIME
 * Prints all that a preloaded library might change. The test compares that with and without one.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef int plain_call(void);

static int entries_of(const char *path)
{
	DIR *folder = opendir(path);
	int count = 0;

	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

/* The message begins with the name of whichever object asked. */
static void show_lookup(const char *label, void *handle, const char *name)
{
	void *address = dlsym(handle, name);
	const char *error = dlerror();

	printf("%s %s: %s, %s\n", label, name, address ? "found" : "missing",
	       error ? strstr(error, "undefined") : "no error");
}

static void show_lookups(void *runtime)
{
	static const char *const names[] = { "cuCtxSynchronize",
					     "cuCtxSynchronize_v2",
					     "glBufferData",
					     "clFinish",
					     "eglGetProcAddress",
					     "prctl",
					     "puts" };
	size_t i;

	for (i = 0; i < sizeof(names) / sizeof(*names); i++) {
		show_lookup("default", RTLD_DEFAULT, names[i]);
		show_lookup("next", RTLD_NEXT, names[i]);
		show_lookup("program", dlopen(NULL, RTLD_NOW), names[i]);
		show_lookup("runtime", runtime, names[i]);
	}
}

static void show_signals(void)
{
	struct sigaction action;
	sigset_t blocked;
	int number;

	sigprocmask(SIG_BLOCK, NULL, &blocked);
	for (number = 1; number < SIGRTMIN - 2; number++)
		if (!sigaction(number, NULL, &action) &&
		    (action.sa_handler != SIG_DFL || sigismember(&blocked, number)))
			printf("signal %d is taken\n", number);
}

int main(int argc, char **argv)
{
	void *runtime = dlopen(argv[argc - 1], RTLD_NOW);
	int (*copy)(void *device, const void *host, size_t size) =
		dlsym(runtime, "cuMemcpyHtoD_v2");
	plain_call *synchronise = dlsym(runtime, "cuCtxSynchronize");
	int status, result, error;

	show_lookups(runtime);
	printf("the same twice: %d\n", (void *)copy == dlsym(runtime, "cuMemcpyHtoD_v2"));
	dlopen("/no/such/library.so", RTLD_NOW);
	errno = EDOM;
	result = synchronise();
	error = errno;
	printf("result %d, errno %d, refusal %d, pending error: %s\n", result, error,
	       copy(NULL, NULL, 0), dlerror());
	fflush(stdout);
	if (!fork())
		_exit(40 + synchronise());
	wait(&status);
	printf("child %d, threads %d, descriptors %d\n", WEXITSTATUS(status),
	       entries_of("/proc/self/task"), entries_of("/proc/self/fd"));
	show_signals();
	dlopen(argv[argc - 1], RTLD_NOW | RTLD_GLOBAL);
	show_lookups(runtime);
	return 7;
}
