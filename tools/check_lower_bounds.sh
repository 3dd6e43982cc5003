#!/usr/bin/env bash
# Run the tests with every dependency, and every extra's, at the lower bound that pyproject.toml declares.
#
#     tools/check_lower_bounds.sh [PYTEST'S ARGUMENTS]
#
# The environment is made in $VENV, and kept.
set -euo pipefail
cd "$(dirname "$0")/.."

venv=${VENV:-.venv/lower-bounds}
[ -d "$venv" ] || "${PYTHON:-python3}" -m venv "$venv"
install=("$venv/bin/python" -m pip install --quiet --disable-pip-version-check)

"$venv/bin/python" >"$venv/bounds.txt" <<'END'
import tomllib

with open("pyproject.toml", "rb") as stream:
    project = tomllib.load(stream)["project"]
for group in (project["dependencies"], *project["optional-dependencies"].values()):
    for requirement in group:
        name, bound = requirement.split(">=")
        print(f"{name}=={bound}")
END

# The test tools come first, since some ask for newer versions than the product does.
if [ ! -x "$venv/bin/pytest" ]; then
    "${install[@]}" --requirement requirements-dev.txt
fi
"${install[@]}" --no-warn-conflicts --requirement "$venv/bounds.txt" --editable .
"$venv/bin/python" -m pytest "$@"
