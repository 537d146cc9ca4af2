"""A Messages API on loopback that asks for four trivial SQL calls and then submits. It is no model.

It is written on bare asyncio because it shares the cores with what is being measured.
"""

import asyncio
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

TURNS = 5


@dataclass
class Stub:
    delay: float
    url: str = ""
    requests: int = 0
    first: float = 0.0
    last: float = 0.0

    @property
    def seconds(self) -> float:
        """From the first request to the last reply, so that no harness is charged for starting up."""
        return self.last - self.first

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                request = json.loads(await reader.readexactly(int(head.split(b"content-length:")[1].split()[0])))
                self.first = self.first or time.monotonic()
                self.requests += 1
                body = json.dumps(_reply(request, self.requests)).encode()
                if self.delay:
                    await asyncio.sleep(self.delay)
                writer.write(
                    b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s"
                    % (len(body), body)
                )
                self.last = time.monotonic()
        writer.close()


def _reply(request: dict[str, Any], number: int) -> dict[str, Any]:
    turn = sum(message["role"] == "assistant" for message in request["messages"])
    errors = [
        block for block in request["messages"][-1]["content"] if isinstance(block, dict) and block.get("is_error")
    ]
    if errors:
        raise RuntimeError(f"a tool call failed, so this would not be the work to measure: {errors}")
    call: dict[str, Any] = {"name": "run_sql", "input": {"sql": f"SELECT {number} AS n"}}
    if turn == TURNS - 1:
        ours = any(tool["name"] == "submit_answer" for tool in request["tools"])
        call = (
            {"name": "submit_answer", "input": {"value": 1, "unit": "bar"}}
            if ours
            else {"name": "submit", "input": {"answer": "1"}}
        )
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [{"type": "tool_use", "id": f"toolu_{number}", **call}],
        "stop_reason": "tool_use",
        "stop_sequence": None,
        "usage": {"input_tokens": 100, "output_tokens": 20},
    }


@contextmanager
def running_stub(delay: float) -> Iterator[Stub]:
    stub, loop = Stub(delay), asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(stub.serve, "127.0.0.1", 0, backlog=256))
    stub.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield stub
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
