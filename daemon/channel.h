/* The daemon's control socket: one request and one reply on each connection.
 *
 * Each is one packet of strings that end in NUL, so that opctl can still end the daemon of an
 * earlier release. A request is a verb and an argument. A reply is an errno in decimal and two
 * more strings: after 0, the answer and a warning; otherwise the error's text and remedy.
 */
#ifndef DAEMON_CHANNEL_H
#define DAEMON_CHANNEL_H

#include "daemon/folder.h"

#define CHANNEL_SOCKET "opd_socket"

struct request {
	char verb[32];
	char argument[256];
	uid_t uid;
};

struct reply {
	char answer[40 << 10];
	char warning[2048];
};

/* Returns the listening descriptor. The caller has claimed @folder. */
int channel_listen(const struct folder *folder, struct error *err);
/* Whether the socket's file has been deleted, as by a cleaner of /tmp. */
bool channel_is_lost(const struct folder *folder);
/* If so, makes @listener a new one. */
void channel_mend(const struct folder *folder, int listener);
/* Returns the connection, or a negative number if the client sent no proper request. */
int channel_accept(int listener, struct request *request);
/* @code is 0 or a negative errno. */
void channel_answer(int connection, int code, const struct reply *reply, const struct error *err);

/* The client's steps. Each gives -ESRCH if no daemon is running in @session_dir. */
int channel_connect(const char *session_dir, struct error *err);
int channel_send(int connection, const char *session_dir, const char *verb, const char *argument,
		 struct error *err);
/* The answer comes once the daemon has done what was asked. Hanging up before the daemon has begun
 * withdraws the request.
 */
int channel_receive(int connection, const char *session_dir, struct reply *reply,
		    struct error *err);
/* The process at the other end, or 0. */
pid_t channel_peer(int connection);

#endif
