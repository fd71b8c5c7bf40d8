#!/usr/bin/env bats
# Waits of known length, with the privilege and the tracepoints that only a guest may be given.
load helpers
load ../cli/reports

# unpack_kernel SERIES FILE
unpack_kernel() {
	python3 -c '
import struct, sys
image = sys.stdin.buffer.read()
start, size = struct.unpack_from("<II", image, 0x248)
start += 512 * (image[0x1f1] + 1)
sys.stdout.buffer.write(image[start:start + size - 4])
' <"$("$VM/kernel" x86_64 "$1")/vmlinuz" | zstd -dc >"$2"
}

setup_file() {
	mkdir -p "$BATS_FILE_TMPDIR/x86_64-${KERNELS##* }"
	unpack_kernel "${KERNELS##* }" "$BATS_FILE_TMPDIR/x86_64-${KERNELS##* }/vmlinux"
	truncate -s 32M "$BATS_FILE_TMPDIR/disk"
	boot x86_64 "${KERNELS##* }" waits.sh --disk "$BATS_FILE_TMPDIR/disk"
}

# waited FILTER NAME: the rows that FILTER selects have the time that the program measured as NAME.
waited() {
	jq -c '.rows[] | select(.process == "waits")' waits.json
	about "$(jq "[.rows[] | select(.process == \"waits\" and ($1)) | .seconds] | add" waits.json)" \
		"$(awk -v name="$2" '$1 == name { print $2 / 1e6 }' truth)" 10
}

@test "opctl --off-cpu finds a lock's waits within 10%" {
	judge locks waited '.object == "shared_lock"' lock
	judge locks waited '.wait == "network-or-pipe"' pipe
}

@test "the lock has its waker's stack" {
	judge locks jq -e '.rows[] | select(.object == "shared_lock") | .waker | select(test("hold_lock < main"))' wakers.json
}

@test "disk waits are found within 10%, by device" {
	judge disk waited '.wait == "disk" and .object == "/dev/vda"' disk
}

@test "a wait for a network file system is not charged to the disk that was used before it" {
	judge two_file_systems jq -e 'any(.rows[]; .object == "/dev/vda")' waits.json
	judge two_file_systems jq -e '.rows | length > 0 and all(.object != "/dev/vda")' remote.json
}

@test "the thread that a timeout interrupts is no waker" {
	judge timeouts jq -e 'any(.rows[]; .object == "shared_lock" and .seconds > 0.2)' waits.json
	judge timeouts jq -e 'all(.rows[]; .waker // "" | test("compute") | not)' wakers.json
}

@test "a cgroup's waits are kept, and no others" {
	judge in_cgroup waited '.object == "shared_lock"' lock
	judge in_cgroup jq -e 'all(.rows[]; .process == "waits" or .process == "sh" or .seconds < 0.1)' waits.json
}

@test "a cgroup's earlier deadlock shows, and a process that has left it does not wait on" {
	judge cgroup_edges jq -e 'any(.rows[]; .object == "shared_lock" and .seconds > 4)' waits.json
	judge cgroup_edges jq -e 'all(.rows[]; .process == "waits" or .seconds < 4)' waits.json
}

@test "the module gives the addresses of page faults" {
	judge data_addresses jq -e '.rows[] | select(.data == "zeroed_table") | .samples == 3000' data.json
}

@test "the page leads from a waker to its code, and in the trace from a wait to its waker" {
	judge locks in_page wakers,tracedWaker
}

@test "the page shows the kernel's machine code, given --vmlinux" {
	judge kernel_code in_page kernel
}

@test "the guest ended cleanly" { guests_ended_cleanly; }
