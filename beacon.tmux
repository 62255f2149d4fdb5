#!/bin/sh
# The entry point for the tmux plugin manager. Beacon itself is installed as the README says.
PATH=$PATH:$HOME/.cargo/bin
if ! problem=$(beacon tmux init 2>&1); then
    tmux display-message "Beacon: $(printf '%s' "$problem" | head -n 1 | sed 's/[#%]/&&/g')"
fi
