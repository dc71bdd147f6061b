import importlib
import os
import platform
import subprocess
import sys

git = subprocess.run(["git", "version"], capture_output=True, text=True).stdout.strip()
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {git}")
for part in sys.argv[1:] or ("peers", "ready", "not_reused", "floors", "growth", "scale"):
    print(f"\n{part}")
    importlib.import_module(part).main()
