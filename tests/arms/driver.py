"""A driver for tests to kill: `python driver.py ARM RUNTIME TOOL JSON`. Each line of input makes it call the tool."""

import json
import signal
import sys

import anyio

from bench.arms.definitions import resolve_arm
from bench.arms.launch import open_arm
from bench.settings import load_settings
from tests.support.tiny import tiny_dataset


async def drive(arm, runtime, tool, arguments):
    signal.signal(signal.SIGINT, lambda *_: None)
    async with open_arm(resolve_arm(arm), (), tiny_dataset(), load_settings(), runtime) as running:
        print("ready", flush=True)
        while await anyio.to_thread.run_sync(sys.stdin.readline):
            async with running.episode() as session:
                print(json.dumps((await session.call(tool, json.loads(arguments))).text), flush=True)


if __name__ == "__main__":
    anyio.run(drive, *sys.argv[1:])
