/* SPDX-License-Identifier: MIT */
/* Lets a program pause and resume its own sampling, and name regions for `opreport --by=region`.
 *
 * Build with `pkg-config --cflags --libs opscope`. The calls do nothing unless the program started
 * with OPSCOPE_MARKERS=1, which operf sets for its command. Any thread or signal handler may make
 * them, and they leave errno alone.
 */
#ifndef OPSCOPE_H
#define OPSCOPE_H

#ifdef __cplusplus
extern "C" {
#endif

/* Drops the samples of this process, and of children that it starts from now on. Pauses do not
 * nest: one opscope_resume() ends them all, and `operf --start-paused` too.
 */
void opscope_pause(void);
void opscope_resume(void);

/* The calling thread's samples belong to @name until the matching end. Regions nest up to 64 deep,
 * and the innermost counts. Only the first 200 bytes of @name are kept.
 */
void opscope_region_begin(const char *name);
void opscope_region_end(void);

#ifdef __cplusplus
}
#endif

#endif
