// SPDX-License-Identifier: GPL-2.0 OR MIT
/* unload PLUGIN: threads use a plugin that contains libkarena.a, close it, and then exit. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *use_and_close(void *path)
{
	void *plugin = dlopen(path, RTLD_NOW);
	void *(*get)(size_t size);
	void (*put)(void *ptr);

	if (!plugin)
		abort();
	get = dlsym(plugin, "get");
	put = dlsym(plugin, "put");
	put(get(64));
	dlclose(plugin);
	return NULL;
}

/* More rounds than a process has keys, and then a fork() to run any handlers that are left. */
int main(int argc, char **argv)
{
	pthread_t thread;
	int status;

	for (int round = 0; round < 1100; round++)
		if (pthread_create(&thread, NULL, use_and_close, argv[1]) ||
		    pthread_join(thread, NULL))
			return 1;
	if (!fork())
		_exit(0);
	return wait(&status) < 0 || status;
}
