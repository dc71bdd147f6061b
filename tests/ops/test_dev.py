import os
import shlex
import signal
import socket
import urllib.request

import pytest

from support.world import linux_only, until, write

# It answers with its set's name, or with what its backend answers.
SERVER = """\
import http.server, os, urllib.request
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        backend = os.environ.get("BACKEND")
        body = urllib.request.urlopen(backend).read() if backend else os.environb[b"POLY_SET"]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)
print("starting")
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
# It leaves its parent and its session, and notes its process id.
DAEMON = (
    "python3 -c 'import os, time; os.fork() and os._exit(0); os.setsid(); "
    'print(os.getpid(), file=open("pid.log", "w"), flush=True); time.sleep(100)\''
)


@pytest.fixture
def served(world):
    """api and web have a server, and web asks api. Whatever a test leaves running is stopped."""
    world.repo("api", {"server.py": SERVER})
    world.repo("web", {"server.py": SERVER})
    world.config("poly.repo.api.dev", "python3 server.py")
    world.config("poly.repo.web.dev", "BACKEND=http://127.0.0.1:{port:api} python3 server.py")
    yield world.new("f")
    for folder in world.root.glob("[!.]*"):
        world.poly("stop", folder.name)


def get(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, timeout=10) as answer:
        return answer.read().decode()


def noted_pid(member):
    path = member / "pid.log"
    return int(until(lambda: path.exists() and path.read_text()))


def start_dev(world, *args):
    def heed_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    return world.start("git-poly", "dev", "f", *args, preexec_fn=heed_ctrl_c)


def test_two_sets_serve_at_once_and_each_talks_to_its_own_backend(world, served):
    world.new("g")
    urls = [world.repos_in("dev", name, "--detach")["web"]["url"] for name in ("f", "g")]
    assert [get(url) for url in urls] == ["f", "g"]


def test_output_is_live_and_each_url_is_printed_once_it_answers(world, served):
    with start_dev(world, "-r", "api") as dev:
        assert dev.stdout.readline() == "api | starting\n"
        assert get(dev.stdout.readline().removeprefix("api is serving at ").strip()) == "f"
        dev.send_signal(signal.SIGINT)
        dev.communicate()
    assert dev.returncode == 130


@pytest.mark.parametrize("how", ["ctrl-c", "stop", "kill"])
def test_every_child_ends(world, served, how):
    world.config("poly.repo.api.dev", f"{DAEMON}; sleep 100")
    with start_dev(world, "-r", "api") as dev:
        daemon = noted_pid(served / "api")
        if how == "ctrl-c":
            dev.send_signal(signal.SIGINT)
        elif how == "stop":
            world.poly("stop", "f")
        else:
            dev.kill()
            until(lambda: not world.is_running(daemon))
    assert not world.is_running(daemon)


def test_stop_ends_the_servers_when_their_keeper_was_killed(world, served):
    world.config("poly.repo.api.dev", f"echo $PPID > keeper.log; {DAEMON}; python3 server.py")
    world.poly("dev", "f", "-r", "api", "--detach")
    os.kill(int((served / "api/keeper.log").read_text()), signal.SIGKILL)
    world.poly("stop", "f")
    assert not world.is_running(noted_pid(served / "api"))


@linux_only
def test_a_daemon_that_has_cleared_its_environment_ends_too(world, served):
    world.config("poly.repo.api.dev", f"env -i {DAEMON}; python3 server.py")
    world.poly("dev", "f", "-r", "api", "--detach")
    daemon = noted_pid(served / "api")
    world.poly("stop", "f")
    assert not world.is_running(daemon)


def test_a_detached_server_has_a_log_and_shows_in_status(world, served):
    api = world.repos_in("dev", "f", "-r", "api", "--detach")["api"]
    with open(api["log"]) as log:
        assert log.read() == "starting\n"
    assert world.repos_in("status", "f")["api"]["serving"]
    assert "running already" in world.poly("dev", "f", "-r", "api").stderr
    world.poly("stop", "f")
    assert not world.repos_in("status", "f")["api"]["serving"]


def test_status_has_the_url_before_dev_has_run(world, served):
    assert "api does not answer at http://localhost:" in world.poly("status", "f").stdout


def test_status_sees_a_server_that_was_started_by_hand(world, served):
    with socket.create_server(("127.0.0.1", world.repos_in("status", "f")["api"]["port"])):
        assert world.repos_in("status", "f")["api"]["serving"]


def test_a_server_that_runs_an_old_command_is_named(world, served):
    world.poly("dev", "f", "-r", "api", "--detach")
    world.config("poly.repo.api.dev", "python3 -B server.py")
    assert "api: poly.dev has changed" in world.poly("dev", "f", "-r", "api").stderr


def test_a_command_that_ends_without_serving_is_shown_with_its_output(world, folder):
    world.config("poly.repo.api.dev", "echo usage: serve PORT")
    assert "\n  usage: serve PORT" in world.poly("dev", "f", "--detach").stderr


def test_a_repo_whose_server_is_off_is_left_out(world, served):
    world.config("poly.repo.web.dev", "off")
    assert "/web " not in world.poly("dev", "f", "--dry-run").stdout


def test_rm_names_a_running_server_and_force_ends_it(world, served):
    world.config("poly.repo.api.dev", "echo $$ > pid.log; python3 server.py")
    world.poly("dev", "f", "-r", "api", "--detach")
    server = noted_pid(served / "api")
    assert "`git poly stop f` ends it" in world.poly("rm", "f", "-y", code=5).stderr
    assert "stopped the server of" in world.poly("rm", "f", "-yf").stderr
    until(lambda: not world.is_running(server))


def test_a_server_that_fails_is_named_and_the_others_go_on(world, served):
    world.config("poly.repo.web.dev", "echo no database; exit 3")
    result = world.poly("dev", "f", "--detach", code=1)
    assert "web: the server failed with exit code 3\n  no database" in result.stderr
    assert "serving" in result.stdout


def test_a_port_that_is_in_use_is_refused(world, served):
    port = world.repos_in("dev", "f", "--dry-run")["web"]["url"].rpartition(":")[2]
    with socket.create_server(("127.0.0.1", int(port))):
        error = world.poly("dev", "f", code=5).stderr
    assert f"web: its port, {port}, is in use\nNothing was started." in error


def test_the_port_of_a_repo_outside_the_set_is_an_error(world, folder):
    world.config("poly.dev", "serve {port:docs}")
    assert "git poly add docs --set f" in world.poly("dev", "f", code=2).stderr


def test_without_a_command_the_config_line_is_guessed(world, folder):
    write(folder / "web/package.json", '{"scripts": {"dev": "node ."}}')
    hint = world.poly("dev", "f", code=2).stderr.splitlines()[-1].removeprefix("hint: ")
    world.run(*shlex.split(hint))
    assert world.repos_in("dev", "f", "--dry-run")["web"]["command"] == "npm run dev"


@linux_only
def test_in_a_sandboxed_set_servers_and_commands_run_inside(world, served):
    secret = write(world.home / "secret")
    world.config("poly.sandbox", "os")
    world.config("poly.repo.api.dev", f"test ! -e {secret} && python3 server.py")
    assert get(world.repos_in("dev", "f", "--detach")["web"]["url"]) == "f"
    world.poly("run", "--set", "f", "test", "!", "-e", secret)


def test_each_server_takes_only_one_of_our_open_files(world):
    for number in range(24):
        world.repo(f"r{number}", remote=False)
    world.config("poly.dev", "exec socat TCP-LISTEN:$PORT,fork,reuseaddr /dev/null")
    world.new("f")
    try:
        world.run("sh", "-c", "ulimit -n 40; git poly dev f --detach")
        assert all(repo["serving"] for repo in world.repos_in("status", "f").values())
    finally:
        world.poly("stop", "f")
