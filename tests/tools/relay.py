#!/usr/bin/env python3
"""usage: relay.py PORT MODE_FILE

A link on loopback that fails on request. It prints its own port, and passes connections on to PORT
as long as MODE_FILE is empty. With "reset" there it resets them, with "stall" it falls silent, and
with "cut" it closes each after 20 kB have come back.
"""
import asyncio
import socket
import struct
import sys
from pathlib import Path

CUT_AFTER = 20_000


def mode():
    return Path(sys.argv[2]).read_text().strip()


async def pump(reader, writer):
    passed = 0
    while data := await reader.read(4096):
        while mode() == "stall":
            await asyncio.sleep(0.1)
        if mode() == "reset":
            linger = struct.pack("ii", 1, 0)
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
            return
        if mode() == "cut" and passed > CUT_AFTER:
            return
        passed += len(data)
        writer.write(data)
        await writer.drain()


async def join(near_reader, near_writer):
    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", int(sys.argv[1]))
    pumps = [asyncio.create_task(pump(near_reader, far_writer)),
             asyncio.create_task(pump(far_reader, near_writer))]
    await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
    for task in pumps:
        task.cancel()
    near_writer.close()
    far_writer.close()


async def main():
    server = await asyncio.start_server(join, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
