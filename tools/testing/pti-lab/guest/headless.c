// SPDX-License-Identifier: GPL-2.0
/* headless: end the first thread, and live on in a second one until killed. */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *live_on(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

int main(void)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, live_on, NULL);
	if (errno)
		err(1, "pthread_create");
	return syscall(SYS_exit, 0);
}
