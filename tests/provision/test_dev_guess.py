import pytest

from gitpolytree.provision import dev_guess

from support.world import write

VITE = '{"scripts": {"dev": "vite"}}'


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"package.json": VITE}, "npm run dev -- --port {port} --strictPort"),
        ({"package.json": '{"scripts": {"start": "node ."}}', "yarn.lock": ""}, "yarn run start"),
        ({"manage.py": ""}, "python manage.py runserver {port}"),
        ({"app/main.py": "api = FastAPI()"}, "uvicorn app.main:api --reload --port {port}"),
        (
            {"ui/package.json": VITE, "ui/pnpm-lock.yaml": ""},
            "cd ui && pnpm run dev --port {port} --strictPort",
        ),
        ({"package.json": "[not json"}, None),
    ],
)
def test_the_guess_follows_the_repos_files(inside, files, command):
    inside.git(inside.code, "init", "-q")
    for name, content in files.items():
        write(inside.code / name, content)
    assert dev_guess.guess(str(inside.code)) == command
