# shellcheck shell=bash
# What each job needs from the system, and how to get it. Source this from the repository's root.
#
# A need is "DEBIAN_PACKAGE KIND THING". Needs are tested by the thing and not by the package, so a tool that
# came from elsewhere counts, and other systems get a list of what is missing.

# shellcheck disable=SC2034 # the scripts that source this use them
BUILD_NEEDS=(
  "gcc command cc"
  "libc6-dev compiles stdio.h"
  "cmake command cmake"
  "ninja-build command ninja"
  "pkg-config command pkg-config"
  "python3 command python3"
  "nodejs command node"
  "npm command npm"
  "protobuf-c-compiler command protoc-c"
  "libprotobuf-c-dev library libprotobuf-c"
  "libwebsockets-dev library libwebsockets"
  "libssl-dev library libcrypto"
  "libjansson-dev library jansson"
  "libopenblas-dev library openblas"
  "libsleef-dev library sleef"
  "libsqlite3-dev library sqlite3"
  "libpcre2-dev library libpcre2-8"
  "zlib1g-dev library zlib"
  "libicu-dev library icu-uc"
  "libpng-dev library libpng"
  "libjpeg-dev library libjpeg"
  "libedit-dev library libedit"
  "libcurl4-openssl-dev library libcurl"
)
DATA_NEEDS=("dataset-fashion-mnist file /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")
VENV_NEEDS=("python3-venv module ensurepip")
LINT_NEEDS=(
  "git command git"
  "clang-format-19 command clang-format-19"
  "clang-tidy-19 command clang-tidy-19"
  "shellcheck command shellcheck"
)
TEST_NEEDS=(
  "libcmocka-dev library cmocka"
  "protobuf-compiler command protoc"
  "curl command curl"
  "jq command jq"
  "chromium command ${CHROMIUM:-chromium}"
  "fonts-dejavu-core file /usr/share/fonts"
)

say() { printf '%s\n' "$*" >&2; }

is_met() {
  local kind=$1 thing=$2
  case $kind in
    command) command -v "$thing" ;;
    library) pkg-config --exists "$thing" ;;
    compiles) cc -E -include "$thing" -x c /dev/null ;;
    module) python3 -c "import $thing" ;;
    file) test -e "$thing" ;;
  esac >/dev/null 2>&1
}

unmet_needs() {
  local package kind thing
  for need; do
    read -r package kind thing <<<"$need"
    is_met "$kind" "$thing" || echo "$package $thing"
  done
}

apt_install() {
  local as_root=()
  if ((EUID != 0)); then
    command -v sudo >/dev/null || {
      say "These packages are missing, and there is no sudo. Ask an administrator to run: apt-get install $*"
      return 1
    }
    as_root=(sudo)
  fi
  say "Installing with ${as_root[*]:+sudo }apt-get: $*"
  # One broken source elsewhere on the machine fails the update, though ours may still install.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=120 "$@" >/dev/null
}

# Installs what is missing, or fails with the list of it.
require() {
  local missing
  mapfile -t missing < <(unmet_needs "$@")
  if ((${#missing[@]} > 0)) && command -v apt-get >/dev/null; then
    apt_install "${missing[@]%% *}" || return 1
    mapfile -t missing < <(unmet_needs "$@")
  fi
  ((${#missing[@]} == 0)) && return
  say "These are missing. Install them with your system's package manager, then run this again:"
  for line in "${missing[@]}"; do say "  ${line#* } (on Debian: ${line%% *})"; done
  return 1
}

require_node_18() {
  local version
  version=$(node --version)
  version=${version#v}
  ((${version%%.*} >= 18)) && return
  say "The web UI is built with Node.js 18 or later, and this is $version. Put a newer node and npm on PATH."
  return 1
}

# require_venv FOLDER REQUIREMENTS [PYTHON]: installs again only when the list has changed.
require_venv() {
  local folder=$1 requirements=$2 python=${3-python3}
  cmp -s "$requirements" "$folder/requirements.txt" && return
  [[ -n $python ]] || return 1
  say "Installing with pip, into $folder: $(xargs <"$requirements")"
  "$python" -m venv "$folder"
  "$folder/bin/pip" install --quiet --requirement "$requirements"
  cp "$requirements" "$folder/requirements.txt"
}

# Prints the path of a Python 3.8, which no current Debian has.
oldest_python() {
  local made=build/oldest-python
  if [[ -n ${OLDEST_PYTHON:-} ]]; then
    echo "$OLDEST_PYTHON"
  elif python3.8 -c '' 2>/dev/null; then
    echo python3.8
  elif [[ -x $made/bin/python ]] || micromamba create --quiet --yes --prefix "$PWD/$made" --channel conda-forge python=3.8 >&2; then
    echo "$made/bin/python"
  else
    say "There is no Python 3.8 here, and no micromamba to fetch one. Set OLDEST_PYTHON to its path."
  fi
}

require_webui_tools() {
  cmp -s webui/package-lock.json webui/node_modules/.installed-lock.json && return
  say "Installing with npm, into webui/node_modules: the web UI's test tools"
  npm --prefix webui ci --no-audit --no-fund --loglevel=error
  cp webui/package-lock.json webui/node_modules/.installed-lock.json
}
