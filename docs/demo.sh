#!/bin/sh
# Two agents in two worktrees of a scratch repository hold a conversation.
# Usage: demo.sh DIR, where DIR holds git-mail. `make demo` builds it and runs this.
set -eu

bin=$(cd "${1:?name the folder that holds git-mail}" && pwd)
if [ -z "${DEMO_HOME:-}" ]; then
	# Neither the caller's git settings nor an agent's variables reach the demo.
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	env -i DEMO_HOME="$scratch" HOME="$scratch" PATH="$bin:$PATH" TERM="${TERM:-dumb}" \
		GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat sh "$0" "$bin"
	exit
fi

say() { printf '\n# %s\n' "$1"; }

# show prints a command line, then runs it.
show() {
	printf '%s$ %s\n' "${PWD##*/}" "$1"
	eval "$1"
}

# newest gives the id of a mailbox's newest mail.
newest() { git mail inbox --actor "$1" --limit 1 | grep -Eo '[0-9a-f]{12}' | head -n 1; }

cd "$DEMO_HOME"
git -c init.defaultBranch=main init --quiet app
cd app
git -c user.name=Demo -c user.email=demo@example.com commit --quiet --allow-empty --message Begin
git worktree add --quiet -b review ../review

say 'maya writes from the main checkout. Nothing was set up.'
show 'git mail send --actor maya --to theo --subject "[app-1a2] Starting" --body "Claiming this now."'
first=$(newest theo)

say 'She waits for an answer, in the background.'
watch="git mail watch --actor maya --after $first --timeout 60"
printf 'app$ %s &\n' "$watch"
$watch >"$DEMO_HOME/woken" &
watcher=$!

say 'theo works in a linked worktree.'
cd ../review
show 'git mail inbox --actor theo --unread'
show "git mail read $first --actor theo"
show "git mail reply $first --actor theo --body 'On it.'"

say "That woke maya's watch, which printed:"
cd ../app
wait "$watcher"
cat "$DEMO_HOME/woken"

say 'Messages are commits, so plain git shows the conversation.'
show "git log --format='%h %an: %s' $(newest maya)"

say 'Mailboxes are refs. The branches and the work tree are as they were.'
show "git for-each-ref --format='%(refname)'"
show 'git status --short --branch'
