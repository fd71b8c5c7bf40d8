"""Spends its time in places whose stacks are known. The arguments choose them."""
import asyncio
import ctypes
import os
import signal
import sys
import threading
import time
import zlib

PART_SECONDS = 0.25
TURN_SECONDS = 200e-6
DATA = bytes(range(256)) * 256


def light():
    x = 1
    for i in range(10000):
        x = (x * 31 + i) % 65521
    return x


def heavy():
    x = 1
    for i in range(30000):
        x = (x * 31 + i) % 65521  # the hot line
    return x


def shares():
    light()
    heavy()  # the call of heavy


def produce():
    for _ in range(10):
        yield heavy()


def generator():
    for _ in produce():
        pass


async def inner_task():
    for _ in range(10):
        heavy()
        await asyncio.sleep(0)


async def outer_task():
    await inner_task()


def coroutine():
    asyncio.run(outer_task())


def compare(left, right):
    return heavy()


def callback():
    function = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 8)(), 8, 4, function)


def in_thread():
    repeat(heavy)


def thread():
    worker = threading.Thread(target=in_thread)
    worker.start()
    worker.join()
    return True


def in_child():
    repeat(heavy)


def fork():
    if not os.fork():
        in_child()
        time.sleep(0.05)
        os._exit(0)
    os.wait()
    return True


def with_crc():
    end = time.perf_counter() + TURN_SECONDS
    while time.perf_counter() < end:
        zlib.crc32(DATA)


def with_adler():
    end = time.perf_counter() + TURN_SECONDS
    while time.perf_counter() < end:
        zlib.adler32(DATA)


def turns():
    with_crc()
    with_adler()


def größe_测试():
    heavy()


def wide():
    größe_测试()


def nap():
    time.sleep(0.3)
    return True


def stop():
    os.kill(os.getpid(), signal.SIGSTOP)
    return True


def forever():
    print("ready", flush=True)
    while True:
        shares()


def repeat(part, seconds=PART_SECONDS):
    """A part that returns True runs once."""
    end = time.thread_time() + seconds
    while time.thread_time() < end and part() is not True:
        pass


def main():
    for argument in sys.argv[1:]:
        name, _, seconds = argument.partition(":")
        repeat(globals()[name], float(seconds or PART_SECONDS))


main()
