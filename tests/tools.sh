# shellcheck shell=sh
# Sourced from the repository's root. Installs pinned tools under the target directory, and for root, Debian's packages.

target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
tools=$target/tools

need() {
    command -v "$1" >/dev/null || { echo "$1 is needed: install $2" >&2; exit 1; }
}

# debian_package PACKAGE CHECK...: installs the package unless the check succeeds.
debian_package() {
    package=$1
    shift
    "$@" >/dev/null 2>&1 && return
    [ "$(id -u)" = 0 ] || { echo "install the package $package" >&2; exit 1; }
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "$package"
}

# npm_tool PACKAGE VERSION PROGRAM
npm_tool() {
    program=$tools/npm/node_modules/.bin/$3
    mkdir -p "$tools/home"
    # Even for its version, a CLI is shown neither the user's variables nor the user's login.
    case $(env -i PATH="$PATH" HOME="$tools/home" "$program" --version 2>/dev/null) in *"$2"*) return ;; esac
    need npm "Node.js 20 or later"
    npm install --prefix "$tools/npm" --save-exact --ignore-scripts --no-audit --no-fund "$1@$2"
    # Whether npm runs install scripts depends on its version and settings, so this package's is run here.
    npm explore --prefix "$tools/npm" "$1" -- npm run --if-present postinstall
}

# venv NAME REQUIREMENT...
venv() {
    prefix=$tools/$1
    shift
    if [ ! -x "$prefix/bin/pip" ]; then
        need python3 "Python 3.10 or later, with venv"
        python3 -m venv --clear "$prefix"
    fi
    "$prefix/bin/pip" install --quiet --disable-pip-version-check "$@"
}

python_tools() {
    venv python "$@"
}

# node_clients NAME PACKAGE...
# They need a newer Node than the CLIs do, so they get their own, under a prefix that the CLIs never see.
node_clients() {
    need npm "Node.js 20 or later"
    prefix=$tools/$1
    shift
    set -- "node-linux-$(node -p process.arch)@22.24.0" "$@"
    [ "$(cat "$prefix/installed" 2>/dev/null)" = "$*" ] && return
    npm install --prefix "$prefix" --save-exact --ignore-scripts --no-audit --no-fund --loglevel error "$@"
    echo "$*" >"$prefix/installed"
}

install_clis() {
    npm_tool @anthropic-ai/claude-code 2.1.358 claude
    npm_tool @openai/codex 0.177.4 codex
    npm_tool @google/gemini-cli 0.72.0 gemini
}

install_clients() {
    python_tools openai==3.77.0 anthropic==2.25.0 mcp==2.4.1
    # LiteLLM pins its own dependencies, openai among them, so it stays apart.
    venv frameworks litellm==1.115.1 langchain-openai==1.8.11
    node_clients mcp @modelcontextprotocol/sdk@1.32.3 @modelcontextprotocol/conformance@0.1.16
    node_clients node openai@7.83.0 ai@7.1.21 @ai-sdk/openai@4.0.145 zod@4.6.7
    node_clients browser playwright-core@1.64.1
}

# The console's test says so if it must go without.
install_browser() {
    [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null || return 0
    debian_package chromium chromium --version
}

install_cargo_deb() {
    [ -x "$tools/cargo/bin/cargo-deb" ] || cargo install --quiet --debug --locked --root "$tools/cargo" cargo-deb@3.8.0
}

# A bare system of this host's own release, for the package's tests. They say so if they must go without.
install_container() {
    [ "$(id -u)" = 0 ] && command -v mmdebstrap >/dev/null && command -v systemd-nspawn >/dev/null || return 0
    need dpkg-shlibdeps dpkg-dev
    install_cargo_deb
    [ ! -d "$tools/container/root" ] || return 0
    rm -rf "$tools/container"
    mkdir "$tools/container"
    mmdebstrap --quiet --variant=apt --include=systemd,systemd-sysv,dbus,ca-certificates,curl,sudo,libstdc++6 \
        "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$tools/container/partial"
    mv "$tools/container/partial" "$tools/container/root"
}
