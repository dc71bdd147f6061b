"""Published packages for real installers: a folder of wheels, an npm registry and a Go proxy."""

import base64
import hashlib
import io
import json
import os
import sys
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from support.world import need, write


def push_all(world, clone):
    world.git(clone, "add", "-A")
    world.git(clone, "commit", "-qm", "lock")
    world.git(clone, "push", "-q")


def pyproject(name, *dependencies, version="1.0", is_library=False):
    text = f'[project]\nname = "{name}"\nversion = "{version}"\nrequires-python = ">=3.11"\n'
    text += f"dependencies = {json.dumps(dependencies)}\n"
    if is_library:  # uv has this backend built in
        text += '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    return text


def package_json(name, version="1.0.0", **fields):
    return json.dumps({"name": name, "version": version, **fields})


class Wheels:
    def __init__(self, world):
        self.folder = world.base / "wheels"
        self.folder.mkdir()
        settings = f'no-index = true\noffline = true\nfind-links = ["{self.folder}"]\n'
        write(world.home / ".config/uv/uv.toml", settings)
        world.env["UV_PYTHON"] = sys.executable

    def publish(self, name, code="WHO = 'published'", requires=(), version="1.0"):
        info = f"{name}-{version}.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        content = {
            f"{name}/__init__.py": code,
            f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {each}\n" for each in requires),
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        with zipfile.ZipFile(self.folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            record = f"{info}/RECORD,,\n"
            for path, text in content.items():
                wheel.writestr(path, text)
                digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest())
                record += f"{path},sha256={digest.decode().rstrip('=')},{len(text)}\n"
            wheel.writestr(f"{info}/RECORD", record)


class _QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class NpmRegistry:
    def __init__(self, world):
        self.folder = world.base / "registry"
        self.folder.mkdir()
        handler = partial(_QuietFiles, directory=self.folder)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        settings = f"registry={self.url}\nupdate-notifier=false\naudit=false\nfund=false\n"
        write(world.home / ".npmrc", settings)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def publish(self, name, code="exports.who = 'published'", version="1.0.0", **fields):
        manifest = {"name": name, "version": version, **fields}
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            for path, text in {"package.json": json.dumps(manifest), "index.js": code}.items():
                entry = tarfile.TarInfo(f"package/{path}")
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
        tarball = f"tarballs/{name}-{version}.tgz"
        write(self.folder / tarball, packed.getvalue())
        shasum = hashlib.sha1(packed.getvalue()).hexdigest()
        manifest["dist"] = {"tarball": f"{self.url}/{tarball}", "shasum": shasum}

        page = self.folder / name
        versions = json.loads(page.read_text())["versions"] if page.exists() else {}
        versions[version] = manifest
        write(
            page, json.dumps({"name": name, "dist-tags": {"latest": version}, "versions": versions})
        )


class GoProxy:
    def __init__(self, world):
        self.folder = world.base / "goproxy"
        (world.bin / "go").symlink_to(os.path.realpath(need("go")))
        world.env |= {
            "GOPROXY": f"file://{self.folder}",
            "GOSUMDB": "off",
            "GOTOOLCHAIN": "local",
            "GOFLAGS": "-modcacherw",
        }

    def publish(self, module, code, version="v1.0.0"):
        go_mod = f"module {module}\n\ngo 1.21\n"
        folder = self.folder / module / "@v"
        write(folder / "list", f"{version}\n")
        write(folder / f"{version}.info", json.dumps({"Version": version}))
        write(folder / f"{version}.mod", go_mod)
        with zipfile.ZipFile(folder / f"{version}.zip", "w") as archive:
            archive.writestr(f"{module}@{version}/go.mod", go_mod)
            archive.writestr(f"{module}@{version}/code.go", code)
