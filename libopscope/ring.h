/* SPDX-License-Identifier: MIT */
/* For opscope.c alone, which stays one object: the quick way of opscope_markers.h. */
#ifndef LIBOPSCOPE_RING_H
#define LIBOPSCOPE_RING_H

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "opscope_markers.h"

/* A program that marks only its phases needs no ring. */
#define MARKERS_BEFORE_RING 64

static struct opscope_ring *ring;
static int ring_fd;
static unsigned long markers_so_far;
static __thread uint32_t own_tid __attribute__((tls_model("initial-exec")));

static uint64_t marker_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* The descriptor stays until exec(): by now the program may have given its number to another file. */
static void leave_parents_ring(void)
{
	if (ring)
		munmap(ring, sizeof(*ring));
	ring = NULL;
	markers_so_far = 0;
	own_tid = 0;
}

static void make_ring(void)
{
	struct opscope_ring *made = MAP_FAILED;
	struct rlimit file_size;
	int fd;

	/* Past that limit ftruncate() would kill the program. */
	if (getrlimit(RLIMIT_FSIZE, &file_size) || file_size.rlim_cur < sizeof(*made))
		return;
	fd = memfd_create(OPSCOPE_RING_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0)
		return;
	if (!ftruncate(fd, sizeof(*made)) && !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW))
		made = mmap(NULL, sizeof(*made), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (made == MAP_FAILED) {
		syscall(SYS_close, fd);
		return;
	}
	made->magic = OPSCOPE_RING_MAGIC;
	made->pid = getpid();
	ring_fd = fd;
	/* Pairs with the acquire in own_ring(). */
	__atomic_store_n(&ring, made, __ATOMIC_RELEASE);
}

/* NULL if there is none yet. */
static struct opscope_ring *own_ring(void)
{
	if (!__atomic_load_n(&ring, __ATOMIC_RELAXED) &&
	    __atomic_add_fetch(&markers_so_far, 1, __ATOMIC_RELAXED) == MARKERS_BEFORE_RING)
		make_ring();
	/* Pairs with the release in make_ring(): the ring and ring_fd are set up. */
	return __atomic_load_n(&ring, __ATOMIC_ACQUIRE);
}

/* True for one caller, each time that the last offer has grown old. */
static bool is_time_to_offer(struct opscope_ring *to, uint64_t now)
{
	uint64_t last = __atomic_load_n(&to->offered_at, __ATOMIC_RELAXED);

	return now > last + OPSCOPE_RING_OFFER_NS &&
	       __atomic_compare_exchange_n(&to->offered_at, &last, now, false, __ATOMIC_RELAXED,
					   __ATOMIC_RELAXED);
}

/* False if nobody reads the ring, if it is half full, or if the marker is too long for it. */
static bool put_in_ring(struct opscope_ring *to, uint64_t now, const char *marker)
{
	uint64_t tail = __atomic_load_n(&to->tail, __ATOMIC_RELAXED);
	uint64_t position = __atomic_load_n(&to->head, __ATOMIC_RELAXED);
	struct opscope_ring_slot *slot;
	size_t size = strlen(marker) + 1;

	if (size > sizeof(slot->marker) || position - tail > OPSCOPE_RING_SLOTS / 2 ||
	    now > __atomic_load_n(&to->wanted_until, __ATOMIC_RELAXED))
		return false;
	if (!own_tid)
		own_tid = syscall(SYS_gettid);
	position = __atomic_fetch_add(&to->head, 1, __ATOMIC_RELAXED);
	slot = &to->slots[position % OPSCOPE_RING_SLOTS];
	__atomic_store_n(&slot->turn, 0, __ATOMIC_RELAXED);
	/* These two pair with the fence and the acquire in the collector's relay(). */
	__atomic_thread_fence(__ATOMIC_RELEASE);
	slot->time = now;
	slot->tid = own_tid;
	memcpy(slot->marker, marker, size);
	__atomic_store_n(&slot->turn, position + 1, __ATOMIC_RELEASE);
	return true;
}

#endif
