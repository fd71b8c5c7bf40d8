#!/usr/bin/env bats
# How libsym finds binaries and debug files, and refuses those of another build.
load helpers
load symbols

teardown() {
	[[ -z ${SERVER-} ]] || kill "$SERVER"
}

@test "a rebuilt binary is refused, with or without a build ID" {
	for flag in -Wl,--build-id -Wl,--build-id=none; do
		gcc -O2 -g $flag "$INLINES" -o old
		gcc -O2 -g $flag -DCHURN=other "$INLINES" -o program
		run -1 "$PROBE" --id-of=old "$PWD/program" </dev/null
		[[ $output == *"cannot use $PWD/program"*'changed after profiling'*--image-path* ]]
		mkdir -p tree/a tree/b
		cp program tree/a/program
		cp old tree/b/program
		has_chain old program --id-of=old --image-path=tree
	done
}

@test "a binary known only by its time is refused if that differs" {
	gcc -O2 -g "$INLINES" -o program
	touch -d @1000 program
	has_chain program program --mtime=1000
	run -1 "$PROBE" --mtime=999 "$PWD/program" </dev/null
	[[ $output == *'touch -d @999'* ]]
}

@test "what is missing, or no ELF file, is said plainly" {
	gcc -O2 "$INLINES" -o old
	run -1 "$PROBE" --id-of=old "$PWD/program" </dev/null
	[[ $output == *"cannot find $PWD/program"* ]]
	mkfifo program
	run -1 "$PROBE" --id-of=old "$PWD/program" </dev/null
	[[ $output == *'not a regular file'* ]]
}

@test "a debug link, in each of its places, by build ID or by checksum" {
	for flag in -Wl,--build-id -Wl,--build-id=none; do
		gcc -O2 -g $flag "$INLINES" -o program
		split_debug program
		agrees program program.full
		mkdir -p .debug elsewhere "root$PWD" "root/usr/lib/debug$PWD"
		mv program.debug .debug/
		has_chain program.full program
		mv .debug/program.debug elsewhere/
		run ! has_chain program.full program
		has_chain program.full program --image-path=elsewhere
		cp program "root$PWD"
		mv elsewhere/program.debug "root/usr/lib/debug$PWD"
		has_chain program.full program --root=root
	done
}

@test "a kept copy finds the debug file beside the recorded path" {
	gcc -O2 -g "$INLINES" -o program
	split_debug program
	mkdir kept
	mv program "kept/$(build_id program)"
	has_chain program.full program --id-of=program.full --kept=kept
}

@test "another build's debug file gives a warning and no names" {
	for flag in -Wl,--build-id -Wl,--build-id=none; do
		gcc -O2 -g $flag "$INLINES" -o program
		split_debug program
		gcc -O2 -g $flag -DCHURN=other "$INLINES" -o other
		objcopy --only-keep-debug other program.debug
		run -0 --separate-stderr names program < <(bytes_of program.full churn)
		# shellcheck disable=SC2154 # run sets stderr
		[[ $output == 0x*@program && $stderr == *'belongs to another build'* ]]
	done
}

@test "a debug file by build ID, which never stands in for the binary" {
	gcc -O2 -g "$INLINES" -o program
	split_debug program
	id=$(build_id program)
	mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}" "root$PWD" tree
	cp program.debug tree/program
	mv program.debug "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	mv program "root$PWD"
	has_chain program.full program --id-of=program.full --root=root
	run -1 "$PROBE" --id-of=program.full --image-path=tree "$PWD/program" </dev/null
}

@test "an unstripped copy in the image path names a stripped binary" {
	mkdir build
	gcc -O2 -g "$INLINES" -o build/program
	strip build/program -o program
	has_chain build/program program --image-path=build
}

@test "dwz's shared file, and only the right one" {
	need dwz
	gcc -O2 -g "$INLINES" -o program
	gcc -O1 -g "$INLINES" -o sibling
	cp program witness
	dwz -m shared.debug -r program sibling
	readelf -S program | grep -q debugaltlink
	agrees program witness
	cp witness shared.debug
	run -0 "$PROBE" "$PWD/program" < <(bytes_of program churn)
	[[ $output == *"inlines.c:$(line_of MIX)"* && $output == *'shares its DWARF'* ]]
	[[ $output != *blend* ]]
}

@test "MiniDebugInfo joins the dynamic symbols" {
	gcc -O2 -shared -fPIC "$INLINES" -o full.so
	objcopy --only-keep-debug full.so mini
	objcopy --strip-all --keep-symbol=stir mini
	xz mini
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz full.so lib.so
	[[ $(bytes_of full.so stir | names lib.so) == stir ]]
	[[ $(bytes_of full.so churn | names lib.so) == churn ]]
}

@test "debuginfod supplies debug files and binaries, and is loaded only if named" {
	gcc -O2 -g "$INLINES" -o program
	split_debug program
	served=www/buildid/$(build_id program)
	mkdir -p "$served"
	mv program.debug "$served/debuginfo"
	cp program "$served/executable"
	python3 -u -m http.server --bind 127.0.0.1 --directory www 0 >log 2>&1 3>&- &
	SERVER=$!
	for _ in {1..300}; do port=$(grep -oPm1 'port \K\d+' log) && break || sleep 0.1; done

	LD_DEBUG=libs "$PROBE" "$PWD/program" < <(address_of program.full churn) >loaded 2>&1
	grep -q libdw loaded
	run ! grep libdebuginfod loaded
	export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy='*'
	has_chain program.full program
	rm -r cache
	mv "$served/debuginfo" sound
	head -c -100 sound >"$served/debuginfo"
	run "$PROBE" "$PWD/program" < <(address_of program.full churn)
	[[ $output == *"cannot use $PWD/cache/"*"cut short"* ]]
	rm -r cache
	mv sound "$served/debuginfo"
	rm program
	has_chain program.full program --id-of=program.full
	gcc -O2 -g -DCHURN=other "$INLINES" -o unknown
	run -1 "$PROBE" --id-of=unknown "$PWD/program" </dev/null
}
