# Sourced by the checks: stop at the first error, and make a virtual environment in a temporary folder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
unset PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python3 -m venv "$work/venv"
PATH=$work/venv/bin:$PATH

step() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS"; }

# need COMMAND PACKAGE: install the Debian package unless its command is there.
need() { command -v "$1" >/dev/null || { apt-get update -qq && apt-get install -qq --yes "$2"; }; }

# conda_python FOLDER VERSION [OPTION]...: install that Python from conda-forge.
conda_python() {
  micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "python=$2" "${@:3}"
}

# Work on a copy of the source, so that an unusual build leaves nothing in the checkout.
enter_copy() {
  mkdir "$work/source"
  git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t "$work/source"
  cd "$work/source"
}
