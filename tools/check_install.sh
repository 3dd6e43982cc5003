#!/usr/bin/env bash
# Install the last commit into clean environments outside the checkout, from a wheel and from a git URL, and use it
# with the package's folder and HOME read-only. It takes a few minutes.
#
# Root can write anywhere, so under root the product runs as `nobody`, who must be able to run $PYTHON.
set -euo pipefail

repository=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3}
scratch=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
chmod 755 "$scratch"
cd "$scratch"
mkdir -m 555 home
mkdir -m 777 work
unset PYTHONPATH

user=(env -i "HOME=$scratch/home" "TMPDIR=$scratch/work" PATH=/usr/bin:/bin LANG=C.UTF-8)
if [ "$(id -u)" = 0 ]; then
    user=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "${user[@]}")
fi

step() { printf '\n== %s\n' "$*"; }
fail() { echo "FAILED: $*" >&2; exit 1; }

install() {  # environment, requirement
    [ -d "$1" ] || "$python" -m venv "$1"
    chmod -R u+w "$1"
    "$1/bin/python" -m pip install --quiet --disable-pip-version-check "$2"
    chmod -R a+rX,a-w "$1"
    "${user[@]}" test ! -w "$1/lib" -a ! -w home || fail "$1 or HOME is writable"
}

needs_extra() {  # extra, arguments
    local status=0
    "${user[@]}" wheel/bin/homonym "${@:2}" 2>message || status=$?
    cat message
    [ "$status" = 2 ] && grep -qF "[$1]" message || fail "homonym ${*:2} does not ask for the extra $1"
}

step "Building the wheel"
git clone --quiet "$repository" source
"$python" -m venv wheel
wheel/bin/python -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir dist ./source
wheel=$(echo "$scratch"/dist/*.whl)
missing=$(comm -23 <(git -C source/src ls-files | sort) <("$python" -m zipfile -l "$wheel" | cut -d' ' -f1 | sort))
[ -z "$missing" ] || fail "the wheel lacks $missing"

step "The demo, from the wheel"
install wheel "$wheel"
time "${user[@]}" wheel/bin/homonym demo

step "Missing extras"
"${user[@]}" wheel/bin/python -c 'import homonym, homonym.example as e; homonym.train(e.WIKI, "work/model")'
needs_extra server serve work/model --port 0
needs_extra parquet link work/model --text Vellin -o work/out.parquet

step "The demo, from a git URL"
install git "git+file://$scratch/source"
time "${user[@]}" git/bin/homonym demo >/dev/null

step "The steps of the container recipe in docs/scale.md"
image=(NUMBA_CACHE_DIR="$scratch/kernels")
[ "$(uname -m)" != x86_64 ] || image+=(NUMBA_CPU_NAME=x86-64-v3 NUMBA_CPU_FEATURES=)
time env "${image[@]}" wheel/bin/homonym warm
chmod -R a-w kernels
find kernels git -exec touch --no-dereference --date=2001-01-01 {} +
# Another user, another copy of the package, other times of change, and a cache that cannot be written.
time "${user[@]}" "${image[@]}" git/bin/homonym demo >/dev/null 2>message
! grep Compiling message || fail "the warm cache was not used"

step "The server"
install wheel "${wheel}[server]"
touch log
"${user[@]}" wheel/bin/homonym serve work/model --port 0 2>log &
server=$!
until url=$(grep -o 'http://127.0.0.1:[0-9]*' log); do
    kill -0 "$server" || { server=; fail "$(cat log)"; }
    sleep 1
done
ask() { curl --silent --show-error --fail --noproxy '*' "$url$1" "${@:2}"; }
for page in / /docs /static/page.js; do ask "$page" >/dev/null; done
ask /resolve --data '{"documents": ["Vellin released an album."]}' | grep -F 'Vellin (band)'

step "All is well"
