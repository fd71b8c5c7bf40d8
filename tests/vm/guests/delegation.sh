#!/bin/bash
# The installers, and each guard of docs/security.md through the real sudo and pkexec.
# shellcheck disable=SC2016 # shell syntax is test data
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"
# shellcheck source=../control.bash
. "$ROOT/tests/vm/control.bash"

cp -r "$SHARE/installed/opt/opscope" /opt
chmod -R go-w /opt/opscope && chmod go-w /opt
PATH=/opt/opscope/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
SCRIPTS=/opt/opscope/libexec/opscope
OPCTL=/opt/opscope/bin/opctl
install_module
start_services
echo 'opscope:x:61000:carol' >>/etc/group
# What the caller must be able neither to read nor to change.
mkdir /vault && mount -t tmpfs -o mode=700 vault /vault
echo '0 7fffffffffff classified' >/vault/secret
cp "$THREE" /vault/vmlinux
ln -s secret /vault/link
# A program that alice may run but not read, and one that she cannot reach. They lose their build
# IDs, or a public twin's copy would stand for them. They are on tmpfs, since on the root's
# overlayfs such a program is identified only while it runs.
objcopy -R .note.gnu.build-id "$THREE" /run/closed
chmod 711 /run/closed
objcopy -R .note.gnu.build-id -R .comment "$THREE" /vault/private

rules() {
	find /etc/sudoers.d /etc/polkit-1/rules.d /usr/share/polkit-1/actions -type f | sort | xargs md5sum
}

vault() {
	find /vault -printf '%p %m %u %g %s %T@\n'
}

installers() {
	rules >before
	refuses 'only root' as alice $SCRIPTS/install-sudo alice
	refuses 'only root' as alice $SCRIPTS/install-polkit
	refuses 'no user' $SCRIPTS/install-sudo nosuch
	refuses 'plain user name' $SCRIPTS/install-sudo 'alice ALL=(ALL) ALL #'
	refuses 'make install' $SCRIPTS/install-sudo --bindir=/nowhere alice
	refuses 'neither sudo nor pkexec' as alice opctl-delegate --start
	refuses 'only root' as alice opctl --start
	chown alice /opt/opscope/bin/oprofiled
	refuses 'other than root can change' $SCRIPTS/install-sudo alice
	chown root /opt/opscope/bin/oprofiled
	chmod g+w /opt
	refuses 'other than root can change /opt' $SCRIPTS/install-polkit
	chmod g-w /opt
	mv /usr/bin/pkexec{,.away}
	refuses 'apt-get install pkexec' $SCRIPTS/install-polkit
	mv /usr/bin/pkexec{.away,}
	ln -s /bin/false /usr/local/sbin/visudo
	refuses 'visudo rejected' $SCRIPTS/install-sudo alice
	rm /usr/local/sbin/visudo
	# A stand-in for sudo-rs's, which Debian 12 lacks.
	printf '#!/bin/sh\n! grep -q requiretty "$2" && /usr/sbin/visudo "$@"\n' >/usr/local/sbin/visudo
	chmod +x /usr/local/sbin/visudo
	$SCRIPTS/install-sudo alice
	grep -x 'Defaults!.*opcontrol env_reset' /etc/sudoers.d/opscope-alice
	$SCRIPTS/uninstall-sudo alice
	rm /usr/local/sbin/visudo
	rules | diff before -

	for _ in 1 2; do
		$SCRIPTS/install-sudo alice
		$SCRIPTS/install-polkit alice
	done
	[[ $(rules | wc -l) == $(($(wc -l <before) + 4)) ]]
	for _ in 1 2; do
		$SCRIPTS/uninstall-sudo alice
		$SCRIPTS/uninstall-polkit
	done
	rules | diff before -
	fails as alice sudo -n $OPCTL --status
}

only_opctl() {
	fails as bob "${via[@]}" $OPCTL --status
	fails as alice "${via[@]}" /opt/opscope/bin/oprofiled --version
	fails as alice "${via[@]}" --user bob $OPCTL --version
}

arguments() {
	refuses 'the session folder is' "${opctl[@]}" --start --session-dir=/vault
	refuses 'the session folder is' "${opctl[@]}" --reset --session-dir=/var/lib/oprofile/../../../vault
	refuses 'plain name' "${opctl[@]}" --save=../../../../vault/x
	refuses 'control character' "${opctl[@]}" --image=$'x\nSESSION_DIR=/vault'
	refuses 'must stay inside' "${opctl[@]}" --start --cgroup=../../../vault
	refuses 'no event has' "${opctl[@]}" --event=../../../../vault/secret
	refuses 'either 2G or no' "${opctl[@]}" --keep-binaries=1K
	refuses 'command lines are never recorded' "${opctl[@]}" --arguments=yes
	refuses 'unknown option' "${opctl[@]}" --start --reader=0
	# A file that is there and one that is not look alike.
	refuses 'Permission denied' "${opctl[@]}" --vmlinux=/vault/vmlinux
	refuses 'Permission denied' "${opctl[@]}" --vmlinux=/vault/nothing
	"${opctl[@]}" --image='/vault/link,$(touch /vault/ran)'
	says 'Image filter: /vault/link,$(touch' "${opctl[@]}" --status
	"${opctl[@]}" --image=all
}

environment() {
	as alice mkdir -p /home/alice/.oprofile
	as alice sh -c 'echo SESSION_DIR=/vault >/home/alice/.oprofile/daemonrc'
	as alice sh -c 'for name in oprofiled modprobe; do
		printf "#!/bin/sh\ntouch /vault/ran\n" >~/$name; chmod +x ~/$name; done'
	fails as alice sudo -n SUDO_UID=0 $OPCTL --start --session-dir=/vault
	as alice sh -c 'umask 0; exec "$@"' sh env SUDO_UID=0 PKEXEC_UID=0 "PATH=/home/alice:$PATH" \
		MODPROBE_OPTIONS=-C/home/alice DEBUGINFOD_URLS=file:///vault "${via[@]}" $OPCTL --start
	says 'Session-dir: /var/lib/oprofile' as alice opctl --status --session-dir=/var/lib/oprofile
	[[ -z $(tr -d '\0' <"/proc/$(cat /var/lib/oprofile/lock)/environ") && ! -e /root/.oprofile ]]
	[[ -z $(find /var/lib/oprofile -ignore_readdir_race ! -user root -o -perm /002) ]]
	rm -r /home/alice/.oprofile
}

readers() {
	"$THREE" 5 0 0
	as alice opctl --dump
	says hot_first as carol opreport -l "$THREE"
	refuses 'Permission denied' as bob opreport
	refuses 'Permission denied' as bob ls /var/lib/oprofile/binaries
	refuses 'Permission denied' as bob cat $SESSIONS/oprofiled.log
	refuses 'Permission denied' as bob opctl --dump
	refuses 'owner may' as carol opctl --shutdown --session-dir=/var/lib/oprofile/.
	fails as alice ln -s /vault $SESSIONS/current/link
}

profiled_code() {
	as alice /run/closed 5 0 0
	/vault/private 5 0 0
	# A JIT's map file that leads to root's.
	as alice sh -c 'ln -s /vault/secret /tmp/perf-$$.map; exec anonymous_code'
	"${opctl[@]}" --shutdown
	for original in /run/closed /vault/private; do
		copy=$(find /var/lib/oprofile/binaries -type f -exec cmp -s $original {} \; -print)
		[[ $copy ]]
		fails as alice head -c 1 "$copy"
	done
	says anon as alice opreport -l
	fails grep classified said
	fails as alice grep -rs classified /var/lib/oprofile
}

planted_links() {
	for link in samples/current binaries samples/oprofiled.log; do
		rm -r "/var/lib/oprofile/${link:?}"
		[[ $link == *.log ]] && target=/vault/secret || target=/vault
		ln -s "$target" "/var/lib/oprofile/$link"
		fails "${opctl[@]}" --start
		"${opctl[@]}" --reset
		rm -f "/var/lib/oprofile/$link"
		mkdir -p /var/lib/oprofile/binaries
	done
	chmod o+w $SESSIONS
	refuses 'other than root can write' "${opctl[@]}" --reset
	chmod o-w $SESSIONS
}

guards() {
	opctl=(as alice "${via[@]}" "$OPCTL")
	vault >vault.before
	only_opctl
	arguments
	environment
	readers
	profiled_code
	planted_links
	vault | diff vault.before -
}

through_sudo() {
	via=(sudo -n)
	$SCRIPTS/install-sudo alice
	main_job sudo
	guards
	says 'Daemon not running' as alice opctl-delegate --status
	$SCRIPTS/uninstall-sudo alice
}

through_pkexec() {
	via=(pkexec --disable-internal-agent)
	$SCRIPTS/install-polkit alice
	eventually as alice opctl-delegate --status
	main_job pkexec
	guards
	says 'Daemon not running' as carol pkexec /opt/opscope/bin/opcontrol --status
	$SCRIPTS/uninstall-polkit
	eventually fails as alice "${via[@]}" $OPCTL --version
}

install -m 755 "$ROOT/build/vm/x86_64/guest/anonymous_code" /usr/local/bin
# answer_bridge ORIGIN: the other half of tests/tools/share_bridge.py, until the browser is done.
answer_bridge() {
	local ask method path deadline=$((SECONDS + 500))
	until [[ -e $SHARE/bridge/done ]] || ((SECONDS > deadline)); do
		for ask in "$SHARE"/bridge/*.ask; do
			[[ -e $ask ]] || continue
			read -r method path <"$ask"
			curl -s -g --noproxy '*' -X "$method" -H "Origin: $1" -o "${ask%ask}body" \
				-w '%{http_code} %{content_type}' "$1$path" >"$ask"
			mv "$ask" "${ask%ask}head"
		done
		sleep 0.2
	done
}

through_page() {
	local address busy
	$SCRIPTS/install-sudo alice
	as alice sh -c 'echo $$ >/home/alice/server; exec opview --serve' >address &
	nice "$THREE" 1000000 0 0 &
	busy=$!
	eventually test -s address
	address=$(<address)
	echo "/${address#http://*/}" >"$SHARE/bridge/path"
	(set +x && answer_bridge "${address%/*/}")
	kill $busy "$(</home/alice/server)"
	$SCRIPTS/uninstall-sudo alice
}

run_steps installers through_sudo through_pkexec through_page
