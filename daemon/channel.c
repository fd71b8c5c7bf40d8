/* Both ends of the control socket. */
#include "daemon/channel.h"

#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "libutil/file.h"

/* A client sends as soon as it connects. */
#define REQUEST_SECONDS 5

/* Going through the descriptor frees the folder's path from sun_path's short limit. */
static struct sockaddr_un address_in(int dir)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/" CHANNEL_SOCKET,
		 dir);
	return address;
}

static void set_patience(int fd, int seconds)
{
	struct timeval limit = { .tv_sec = seconds };

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

static int send_strings(int fd, const char *const *strings, size_t count)
{
	struct iovec parts[3];
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = count };

	for (size_t i = 0; i < count; i++)
		parts[i] = (struct iovec){ .iov_base = (void *)strings[i],
					   .iov_len = strlen(strings[i]) + 1 };
	return TEMP_FAILURE_RETRY(sendmsg(fd, &message, MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

static int receive_strings(int fd, char *buffer, size_t size, const char **strings, size_t count)
{
	ssize_t left = TEMP_FAILURE_RETRY(recv(fd, buffer, size, 0));

	if (left <= 0)
		return left ? -errno : -ECONNRESET;
	for (size_t i = 0; i < count; i++) {
		char *end = memchr(buffer, '\0', left);

		if (!end)
			return -EPROTO;
		strings[i] = buffer;
		left -= end + 1 - buffer;
		buffer = end + 1;
	}
	return 0;
}

static int bind_in(int fd, const struct folder *folder, struct error *err)
{
	struct sockaddr_un address = address_in(folder->dir);
	AUTO_CLOSE int file = -1;

	unlinkat(folder->dir, CHANNEL_SOCKET, 0);
	if (!bind(fd, (struct sockaddr *)&address, sizeof(address)) && !listen(fd, SOMAXCONN))
		file = openat(folder->dir, CHANNEL_SOCKET, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (file < 0)
		return error_sys(err, "cannot create the socket %s/" CHANNEL_SOCKET, folder->path);
	return folder_share(folder, file, CHANNEL_SOCKET, S_IROTH | S_IWOTH, err);
}

int channel_listen(const struct folder *folder, struct error *err)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	int ret;

	if (fd < 0)
		return error_sys(err, "cannot create a socket");
	ret = bind_in(fd, folder, err);
	if (!ret)
		return fd;
	close(fd);
	return ret;
}

bool channel_is_lost(const struct folder *folder)
{
	return faccessat(folder->dir, CHANNEL_SOCKET, F_OK, AT_SYMLINK_NOFOLLOW) != 0;
}

void channel_mend(const struct folder *folder, int listener)
{
	struct error ignored;
	AUTO_CLOSE int fresh = -1;

	if (!channel_is_lost(folder))
		return;
	fresh = channel_listen(folder, &ignored);
	if (fresh >= 0)
		dup3(fresh, listener, O_CLOEXEC);
}

static bool has_hung_up(int connection)
{
	struct pollfd peer = { .fd = connection };

	return poll(&peer, 1, 0) > 0 && peer.revents & POLLHUP;
}

int channel_accept(int listener, struct request *request)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	char buffer[sizeof(request->argument)];
	struct ucred peer;
	socklen_t size = sizeof(peer);
	const char *strings[2];

	if (fd < 0)
		return -errno;
	set_patience(fd, REQUEST_SECONDS);
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) ||
	    receive_strings(fd, buffer, sizeof(buffer), strings, ARRAY_SIZE(strings)) ||
	    has_hung_up(fd)) {
		close(fd);
		return -EPROTO;
	}
	snprintf(request->verb, sizeof(request->verb), "%s", strings[0]);
	snprintf(request->argument, sizeof(request->argument), "%s", strings[1]);
	request->uid = peer.uid;
	return fd;
}

void channel_answer(int connection, int code, const struct reply *reply, const struct error *err)
{
	char number[16];
	const char *strings[] = { number, code ? err->text : reply->answer,
				  code ? err->remedy : reply->warning };

	snprintf(number, sizeof(number), "%d", -code);
	send_strings(connection, strings, ARRAY_SIZE(strings));
}

static int explain(int cause, const char *session_dir, struct error *err)
{
	switch (cause) {
	case ENOENT:
	case ECONNREFUSED:
	case ECONNRESET:
	case EPIPE:
		return error_set(err, ESRCH, "no daemon is running in %s", session_dir);
	case ENOTDIR:
		error_format(err, 0, "%s is not a folder", session_dir);
		error_remedy(err, "Name a folder with --session-dir.");
		return -ENOTDIR;
	case EAGAIN:
		error_format(err, 0, "the daemon in %s takes no more requests", session_dir);
		error_remedy(err, "See whether it is suspended: its pid is in %s/lock.",
			     session_dir);
		return -ETIMEDOUT;
	default:
		error_format(err, cause, "cannot reach the daemon in %s", session_dir);
		if (cause == EACCES)
			error_remedy(err,
				     "Only root, its user and the group " FOLDER_GROUP " may.");
		return -cause;
	}
}

int channel_connect(const char *session_dir, struct error *err)
{
	AUTO_CLOSE int dir = open(session_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct sockaddr_un address = address_in(dir);
	int fd, ret;

	if (dir < 0)
		return explain(errno, session_dir, err);
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return explain(errno, session_dir, err);
	set_patience(fd, REQUEST_SECONDS);
	if (!connect(fd, (struct sockaddr *)&address, sizeof(address)))
		return fd;
	ret = explain(errno, session_dir, err);
	close(fd);
	return ret;
}

pid_t channel_peer(int connection)
{
	struct ucred peer = { 0 };
	socklen_t size = sizeof(peer);

	getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	return peer.pid;
}

int channel_send(int connection, const char *session_dir, const char *verb, const char *argument,
		 struct error *err)
{
	const char *strings[] = { verb, argument };
	int ret = send_strings(connection, strings, ARRAY_SIZE(strings));

	return ret ? explain(-ret, session_dir, err) : 0;
}

int channel_receive(int connection, const char *session_dir, struct reply *reply, struct error *err)
{
	char buffer[sizeof(*reply) + 16];
	const char *strings[] = { "", "", "" };
	int ret = receive_strings(connection, buffer, sizeof(buffer), strings, ARRAY_SIZE(strings));

	if (ret)
		return explain(-ret, session_dir, err);
	ret = -(int)strtol(strings[0], NULL, 10);
	if (ret) {
		error_format(err, 0, "%s", strings[1]);
		error_remedy(err, "%s", strings[2]);
		/* The daemon may mean a profiled process, but it is there itself. */
		return ret == -ESRCH ? -EIO : ret;
	}
	snprintf(reply->answer, sizeof(reply->answer), "%s", strings[1]);
	snprintf(reply->warning, sizeof(reply->warning), "%s", strings[2]);
	return 0;
}
