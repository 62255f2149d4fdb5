#!/bin/sh
# Installs Beacon @VERSION@ from its archive, once that matches its checksum.
#
#   sh install.sh [--prefix FOLDER] [--no-desktop]
set -eu

die() {
    echo "install.sh: $*" >&2
    exit 1
}

# All of it is in a function, so that a download that was cut short does nothing.
main() {
    url=${BEACON_RELEASE_URL:-@URL@}
    prefix=$HOME/.local
    desktop=yes
    while [ $# -gt 0 ]; do
        case $1 in
            --prefix) prefix=${2:?--prefix needs a folder} && shift ;;
            --no-desktop) desktop=no ;;
            *) die "$1 is no option; there are --prefix FOLDER and --no-desktop" ;;
        esac
        shift
    done
    case $(uname -s) in
        Darwin) system=apple-darwin ;;
        Linux) system=unknown-linux-gnu ;;
        *) die "Beacon runs on Linux and macOS" ;;
    esac
    name=beacon-@VERSION@-$(uname -m | sed s/arm64/aarch64/)-$system
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT

    # A browser would put the programs in quarantine on macOS, and curl does not.
    for file in "$name.tar.gz" "$name.tar.gz.sha256"; do
        curl -fsSL -o "$work/$file" "$url/$file" || die "cannot download $url/$file"
    done
    sum="shasum -a 256"
    ! command -v sha256sum >/dev/null || sum=sha256sum
    [ "$($sum <"$work/$name.tar.gz" | cut -d' ' -f1)" = "$(cut -d' ' -f1 "$work/$name.tar.gz.sha256")" ] ||
        die "the archive does not match its checksum, so nothing was installed"

    tar -xzf "$work/$name.tar.gz" -C "$work"
    top=$work/$name
    [ $desktop = yes ] || rm -rf "$top/bin/beacon-tray" "$top/libexec"
    mkdir -p "$prefix/bin"
    # A rename, because hooks and the daemon may be running the old files.
    for program in "$top"/bin/*; do
        cp "$program" "$prefix/bin/.beacon-new"
        mv -f "$prefix/bin/.beacon-new" "$prefix/bin/${program##*/}"
    done
    rm -rf "${top:?}/bin" "$prefix/libexec/Beacon.app"
    cp -R "$top"/* "$prefix"

    echo "Beacon @VERSION@ is in $prefix/bin."
    case :$PATH: in *":$prefix/bin:"*) ;; *) echo "Add that folder to your PATH." ;; esac
    echo "Next: run \`beacon install --apply --tmux\`."
}

main "$@"
