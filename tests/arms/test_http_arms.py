"""Own arms over HTTP, their secrets, and the habits of real servers. Every server here is the test's, on loopback."""

import json
import socket
import sys
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import httpx2
import pytest
import uvicorn
from mcp.server import MCPServer

from bench.arms.definitions import resolve_arm
from bench.arms.endpoint import Endpoint
from bench.arms.secrets import Secrets
from bench.core.arm import ArmDown, ToolReply
from bench.core.errors import BenchError, InputError
from bench.runs.experiment import choose_entries
from bench.runs.replay import Replay
from bench.runs.verify import find_problems
from tests.arms.support import ask, opened
from tests.support.messages_server import MessagesServer, call, message
from tests.support.tiny_suite import experiment, settings_for, tiny_suite

pytestmark = pytest.mark.anyio

TOKEN = "dummy/token+0123456789abcdef"
BEARER = '[headers]\nAuthorization = "Bearer ${MYDB_TOKEN}"\n'
PAGES = [["send", "db.query", "db_query"], ["db/query", "9" + "long" * 20, "send"]]


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("MYDB_TOKEN", TOKEN)


def arm_file(url, more=BEARER):
    Path("mydb.toml").write_text(f'format = 1\nname = "mydb"\nurl = "{url}"\n{more}')
    return "mydb.toml"


def text(words, **more):
    return {"content": [{"type": "text", "text": words}], **more}


class Stranger(BaseHTTPRequestHandler):
    """A server of the older protocol. `send` answers with its arguments, and any other tool with what it was sent."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        outcome = self.answer(request["method"], request.get("params") or {}) if "id" in request else {"status": 202}
        if self.headers["authorization"] != f"Bearer {TOKEN}":
            outcome = {"status": 401, "error": {"code": -32001, "message": f"{self.headers['authorization']}?"}}
        self.send_response(outcome.pop("status", 200))
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": request.get("id"), **outcome}).encode())

    def answer(self, method, params):
        if method == "initialize":
            about = {"serverInfo": {"name": "stranger", "version": "3"}, "instructions": f"You are {TOKEN}."}
            return {"result": {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, **about}}
        if method == "tools/list":
            page = int(params.get("cursor", 0))
            tools = [
                {"name": name, "description": self.path, "inputSchema": {"type": "object"}} for name in PAGES[page]
            ]
            return {"result": {"tools": tools, **({"nextCursor": "1"} if not page or "endless" in self.path else {})}}
        if method != "tools/call":
            return {"status": 404, "error": {"code": -32601, "message": "no such method"}}
        if params["name"] == "send":
            return params["arguments"]
        return {"result": text(f"{params['name']} for {self.headers['authorization']}")}

    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def url():
    with ThreadingHTTPServer(("127.0.0.1", 0), Stranger) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/mcp"
        server.shutdown()


@pytest.mark.parametrize(
    ("address", "more", "cause"),
    [
        ("", "", "give one of `command`, `url`"),
        ("", 'command = ["a"]\n' + BEARER, "`headers` need a `url`"),
        ("http://127.0.0.1", 'command = ["a"]', "give one of `command`, `url`"),
        ("http://127.0.0.1", 'image = "a"', "has no network"),
        ("http://127.0.0.1", 'error_pattern = "(Error"', "not a regular expression"),
        ("http://127.0.0.1", 'error_pattern = "Error|"', "every reply"),
        ("http://127.0.0.1", '[headers]\nX-Api-Key = "hunter2"', "the header X-Api-Key would be recorded"),
        ("http://me:hunter2@127.0.0.1", "", "the password in `url` would be recorded"),
        ("http://hunter2@127.0.0.1", "", "the password in `url` would be recorded"),
        ("http://127.0.0.1/?db=a&token=hunter2", "", "token in `url` would be recorded"),
        ("http://127.0.0.1/?signal=a&sig=hunter2", "", "sig in `url` would be recorded"),
        ("http://127.0.0.1/?pwd=hunter2", "", "pwd in `url` would be recorded"),
        ("http://127.0.0.1", 'secrets = ["AWS_BEARER_TOKEN_BEDROCK"]', "a model's key never reaches an arm"),
        ("${MYDB_URL}", "", "needs the variable MYDB_URL"),
        ("${MYDB_TOKEN}", "", r"The url of the arm mydb, \$\{MYDB_TOKEN\}, does not give an address"),
        ("http://127.0.0.1:${MYDB_TOKEN}", "", "does not give an address"),
        ("http://127.0.0.1", '[headers]\nA = "${MYDB_TOKEN}\\nB: c"', "holds a line break"),
        ("http://127.0.0.1", 'secrets = ["OPENAI_API_KEY"]', "a model's key never reaches an arm"),
    ],
)
def test_a_wrong_file_is_refused_at_once_and_shows_no_secret(address, more, cause):
    with pytest.raises(InputError, match=cause) as caught:
        choose_entries([arm_file(address, more)], [()], settings_for(agent="refuse"))
    assert "hunter2" not in str(caught.value) and TOKEN not in str(caught.value)


@pytest.mark.parametrize(
    ("more", "warned"),
    [
        ('command = ["mcp", "postgres://me:hunter2@db/x"]', "command seems to spell out a secret"),
        ('command = ["mcp"]\nload = ["up", "--api-key", "hunter2"]', "load seems to spell out a secret"),
        ('command = ["mcp"]\nenv.PGPASSWORD = "hunter2"', "env.PGPASSWORD seems to spell out a secret"),
        ('base = "duckdb"\nsettings.s3_secret_access_key = "hunter2"', "settings.s3_secret_access_key seems"),
        ('command = ["mcp"]\nenv.TOKEN = "${MYDB_TOKEN}"', "env.TOKEN is passed as it is written"),
        ('command = ["sh", "-c", "mcp --token $A pg://me:$B@db --no-password -v"]\nenv.MAX_TOKENS = "9"', None),
    ],
)
def test_a_secret_that_may_be_spelled_out_elsewhere_is_warned_of(more, warned, capsys):
    Path("mine.toml").write_text(f'format = 1\nname = "mine"\n{more}')
    resolve_arm("mine.toml")
    said = capsys.readouterr().err
    assert said.count("Warning") == bool(warned) and (warned or "") in said and "hunter2" not in said


def test_a_secret_in_a_login_or_a_query_arrives_whole_and_is_hidden():
    password, address = "12/3+4#5&6@7%41", "http://me:${PW}@${HOST}/mcp?db=a&key=${PW}"
    secrets = Secrets({"PW": password, "HOST": "127.0.0.1:9"}, address)
    sent = httpx2.URL(Endpoint.of("mydb", address, {}, secrets).url)
    assert (sent.host, sent.port, sent.password) == ("127.0.0.1", 9, password)
    assert dict(sent.params) == {"db": "a", "key": password}
    assert secrets.hide(b64encode(f"me:{password}".encode()).decode()) == "[secret]"


async def test_what_real_servers_send_is_read(url):
    rows = {"rows": [["é", 1]]}
    silent = ToolReply("The tool failed, and gave no reason.", is_error=True)
    async with opened(arm_file(url, f"error_pattern = '^Error:'\n{BEARER}"), "local") as arm, arm.episode() as session:
        for result, reply in [
            ({"content": [], "structuredContent": rows}, ToolReply('{"rows":[["é",1]]}')),
            ({"structuredContent": rows}, ToolReply('{"rows":[["é",1]]}')),
            (text("", structuredContent=rows, isError=True), ToolReply('{"rows":[["é",1]]}', is_error=True)),
            (text("one row", structuredContent=rows), ToolReply("one row")),
            ({"content": [{"type": "resource", "resource": {"uri": "db://a", "text": "a,b"}}]}, ToolReply("a,b")),
            ({"content": [], "isError": True}, silent),
            ({"isError": True}, silent),
            (text(" ", isError=True), silent),
            (text("Error: no such table"), ToolReply("Error: no such table", is_error=True)),
            (text("message\nError: disk"), ToolReply("message\nError: disk")),
        ]:
            assert await session.call("send", {"result": result}) == reply
        assert await session.call("send", {"error": {"code": -32602, "message": ""}}) == silent

        long = ("_9" + "long" * 20)[:64]
        assert [tool.name for tool in arm.info.tools] == ["send", "db_query_2", "db_query", "db_query_3", long]
        assert arm.info.renamed_tools == {"db_query_2": "db.query", "db_query_3": "db/query", long: PAGES[1][1]}
        assert (await session.call("db_query_3", {})).text.startswith("db/query for")


async def test_a_servers_trouble_is_not_the_agents_and_shows_no_secret(url):
    async with opened(arm_file(url), "local") as arm:
        for outcome, cause in [
            ({"status": 429, "error": {"code": -32000, "message": TOKEN}}, "answered HTTP 429 Too Many Requests"),
            ({"error": {"code": -32603, "message": "x" * 290 + TOKEN}}, r"protocol error -32603: x+\[secret\]"),
            ({"neither": TOKEN * 5}, "protocol error -32700"),
        ]:
            async with arm.episode() as session:
                with pytest.raises(ArmDown, match=cause) as caught:
                    await session.call("send", outcome)
                assert TOKEN[:8] not in str(caught.value) and TOKEN[-8:] not in str(caught.value)
        assert await ask(arm, "db_query") == "db_query for Bearer [secret]"


async def test_an_arm_that_cannot_start_says_why_and_shows_no_secret(url):
    async def failure(address, more):
        with pytest.raises(BenchError) as caught:
            async with opened(arm_file(address, more), "local"):
                pytest.fail("the arm opened")
        assert TOKEN[:8] not in str(caught.value)
        return str(caught.value)

    assert "did not start: its server answered HTTP 401" in await failure(url, BEARER.replace("Bearer", "Token"))
    assert "has not ended after 200 pages" in await failure(url + "/endless", BEARER)
    with socket.create_server(("127.0.0.1", 0)) as hanging_up:
        threading.Thread(target=lambda: hanging_up.accept()[0].close(), daemon=True).start()
        address = f"http://127.0.0.1:{hanging_up.getsockname()[1]}/${{MYDB_TOKEN}}"
        assert "did not start: no answer from its url" in await failure(address, "")
    loader = 'secrets = ["MYDB_TOKEN"]\nload = ["sh", "-c", "echo $MYDB_TOKEN is locked >&2; exit 3"]\n'
    assert "exit code 3. [secret] is locked" in await failure(url, loader)


def test_a_secret_is_hidden_in_each_form_but_short_data_stays():
    secrets = Secrets({"A": f"Bearer {TOKEN}", "PIN": "4242"}, "https://me:${PIN}@127.0.0.1")
    forms = [TOKEN.partition("/")[2], quote(f"Bearer {TOKEN}", safe=""), b64encode(b"me:4242").decode(), "4242"]
    assert secrets.hide(" ".join(forms)) == " ".join(["[secret]"] * 4)
    assert secrets.hide("mean,4242", data=True) == "mean,4242"


def test_a_run_records_no_secret_and_replays(url, monkeypatch):
    monkeypatch.delenv("MYDB_TOKEN")
    Path(".env").write_text(f"MYDB_TOKEN={TOKEN}\n", encoding="utf-8-sig", newline="\r\n")
    arm, suite = arm_file(url + "?key=${MYDB_TOKEN}"), tiny_suite(1)
    replies = [message(call("db_query_2")), message(call("submit_answer", refused=True))]
    with MessagesServer(lambda request: replies[len(request["messages"]) > 1]) as server:
        settings = settings_for(server)
        run = experiment(settings, suite, [arm]).finish(Path("run"), "")
    everything = json.dumps(server.requests) + "".join(file.read_text() for file in run.path.iterdir())
    assert "db.query for Bearer [secret]" in everything and "0123456789" not in everything
    assert run.manifest.arms[0].info.declaration["headers"] == {"Authorization": "Bearer ${MYDB_TOKEN}"}
    assert list(find_problems(run, suite)) == Replay(run, suite, settings, [arm]).find_problems() == []


@contextmanager
def served(app):
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            thread.join()


async def test_the_sdks_server_is_loaded_for_each_dataset_and_counted(tmp_path):
    assert resolve_arm(arm_file("http://127.0.0.1")).switches == ()
    server = MCPServer("mydb", log_level="CRITICAL")

    @server.tool(name="sql.run", structured_output=False)
    def run_sql(query: str) -> str:
        return "700031" if "count(*)" in query else (tmp_path / "catalog.json").read_text()

    more = 'load = ["cp", "{data}/catalog.json", "{here}"]\nsql = { tool = "sql.run", argument = "query" }'
    with served(server.streamable_http_app()) as address:
        for without in [(), ("metadata",), ()]:
            async with opened(arm_file(address, more), "local", without) as arm:
                assert arm.info.sql_tool == ("sql_run", "query")
                assert ("km/h" in await ask(arm, "sql_run", query="")) == (not without)


async def test_a_command_gets_its_secrets_and_cannot_leak_them_by_dying():
    command = [sys.executable, "-c", "import os, sys; sys.exit('no login for ' + os.environ['MYDB_TOKEN'])"]
    with pytest.raises(BenchError, match=r"did not start: no login for \[secret\]$"):
        async with opened(arm_file("", f'command = {json.dumps(command)}\nsecrets = ["MYDB_TOKEN"]'), "local"):
            pytest.fail("the arm opened")
