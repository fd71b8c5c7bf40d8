# Sourced, after guest.bash, by the guests that test opctl, delegation and the packages.
SESSIONS=/var/lib/oprofile/samples
THREE=/usr/local/bin/three
install -m 755 "$ROOT/build/vm/x86_64/guest/three" "$THREE"

# as USER COMMAND...: with no terminal, as over ssh. The shell stays, for pkexec asks its parent.
as() {
	setsid -w setpriv --reuid="$1" --regid="$1" --init-groups \
		env -C /tmp "HOME=/home/$1" sh -c '"$@"; exit' sh "${@:2}" </dev/null
}

# says TEXT COMMAND...: it succeeds, and TEXT is in what it prints.
says() {
	"${@:2}" >said 2>&1 || { cat said && return 1; }
	cat said && grep -qF -- "$1" said
}

# refuses TEXT COMMAND...: it fails, and TEXT is in what it prints.
refuses() {
	fails "${@:2}" >said 2>&1
	cat said && grep -qF -- "$1" said
}

add_user() {
	echo "$1:*:$2:$2::/home/$1:/bin/sh" >>/etc/passwd
	echo "$1:x:$2:" >>/etc/group
	install -d -m 700 -o "$2" -g "$2" "/home/$1"
}

# Gives the guest users, and a sudo and a polkit that owe nothing to the host's rules.
start_services() {
	add_user alice 61001
	add_user bob 61002
	add_user carol 61003
	mount -t tmpfs -o mode=755 rules /etc/sudoers.d
	mount -t tmpfs -o mode=755 rules /etc/polkit-1/rules.d
	rm -f /etc/sudoers
	printf '%s\n' 'Defaults requiretty, !env_reset, setenv, !fqdn' 'Defaults:root !requiretty' \
		'root ALL=(ALL:ALL) ALL' '@includedir /etc/sudoers.d' >/etc/sudoers
	chmod 440 /etc/sudoers
	mkdir -p /run/dbus
	dbus-daemon --system --fork --nopidfile >/dev/null 2>&1
	/usr/lib/polkit-1/polkitd --no-debug >/dev/null 2>&1 &
	disown
}

# eventually COMMAND...: it succeeds within a minute.
eventually() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || return
		sleep 0.2
	done
}

# main_job WAY: alice profiles the system through WAY, and reads the result as herself.
main_job() {
	local opctl=(as alice env "OPSCOPE_DELEGATE=$1" opctl-delegate)
	"${opctl[@]}" --reset
	says 'Source: module' "${opctl[@]}" --start --event=cpu-clock:3000000
	"$THREE" 30 15 5
	"${opctl[@]}" --dump
	says hot_first as alice opreport -l "$THREE"
	"${opctl[@]}" --save="by-$1"
	"${opctl[@]}" --stop
	says hot_second as alice opreport -l "session:by-$1" "$THREE"
	"${opctl[@]}" --deinit
}

after_step() {
	opctl --deinit
	cat "$SESSIONS/oprofiled.log"
	forget_profiles
}
